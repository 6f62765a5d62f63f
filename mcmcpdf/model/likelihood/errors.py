"""The data's covariance as a function of the predictions."""

from dataclasses import replace
from typing import Self

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.card.likelihood import LikelihoodSettings
from mcmcpdf.data import Data
from mcmcpdf.errors import CardError
from mcmcpdf.records import record

_NORMALISATION_SPREAD = 0.05  # how much rounding may vary a normalisation's relative size within a set


@record
class ErrorModel:
    """diag(V) + G Gᵀ, with V = linear S + quadratic S² + constant and G = S relative + absolute.

    S is the prediction, or the measured value where the prediction is not positive
    (H1 and ZEUS, arXiv:1506.06042, eq. 32).
    """

    measured: Array
    linear: Array
    quadratic: Array
    constant: Array
    relative: Array  # (points, sources)
    absolute: Array  # (points, sources)

    def scales(self, predictions: Array) -> Array:
        return predictions if predictions.min() > 0 else np.where(predictions > 0, predictions, self.measured)

    def variances(self, scales: Array) -> Array:
        variances = self.quadratic * scales
        variances += self.linear
        variances *= scales
        variances += self.constant
        return variances

    def sources(self, scales: Array) -> Array:
        """G for one vector of scales, or for each row of a batch."""
        return scales[..., None] * self.relative + self.absolute

    def frozen(self, predictions: Array) -> Self:
        """The constant covariance C₀ at these predictions (the t0 method: Ball et al., arXiv:0912.2276)."""
        scales, zero = self.scales(predictions), np.zeros_like(self.measured)
        return type(self)(
            self.measured, zero, zero, self.variances(scales), 0 * self.relative, self.sources(scales)
        )

    def log_overlap(self, predictions: Array) -> float:
        """ln det(1 + Gᵀ V⁻¹ G): the part of ln det(covariance) that the χ²'s log term leaves out."""
        scales = self.scales(predictions)
        weighted = self.sources(scales) / np.sqrt(self.variances(scales))[:, None]
        return float(np.linalg.slogdet(np.eye(weighted.shape[1]) + weighted.T @ weighted)[1])

    def noise(self, normal: Array) -> Array:
        """Draws from a frozen covariance, given standard normal numbers (n, points + sources)."""
        points = len(self.measured)
        return normal[:, :points] * np.sqrt(self.constant) + normal[:, points:] @ self.absolute.T

    def part(self, points: Array | slice, sources: Array) -> Self:
        vectors = [vector[points] for vector in (self.measured, self.linear, self.quadratic, self.constant)]
        matrices = [matrix[points][:, sources] for matrix in (self.relative, self.absolute)]
        return type(self)(*vectors, *matrices)


def normalisation_sources(data: Data) -> Array:
    """Which sources are normalisations: multiplicative, and of one relative size within each set."""
    found = np.asarray(data.correlated_scaled.any(axis=0) & ~data.correlated_fixed.any(axis=0))
    for points in data.slices:
        values = data.values[points]
        relative = data.correlated_scaled[points][values != 0] / values[values != 0, None]
        if len(relative):
            found &= np.ptp(relative, axis=0) <= _NORMALISATION_SPREAD * np.abs(relative).max(axis=0)
    return found


def check_effect(card: Card, data: Data) -> None:
    """Refuse a treatment of the errors that would change nothing for these data."""
    follows, settings = ~data.absolute, card.likelihood
    no_normalisation = not normalisation_sources(data).any() and (
        "no source is a pure normalisation: multiplicative, and of one relative size within each set"
    )
    reasons = {
        "likelihood.errors: fixed": settings.errors == "fixed"
        and not (data.statistical + data.uncorrelated_scaled)[follows].any()
        and "every point's own error is fixed already",
        "likelihood.normalisation: t0": settings.normalisation == "t0"
        and not data.correlated_scaled[follows].any()
        and "no correlated error follows the prediction",
        "likelihood.normalisation: offset": settings.normalisation == "offset" and no_normalisation,
        "replicas.normalisation: fitted": card.replicas.normalisation == "fitted"
        and (no_normalisation or (not card.replicas.count and "replicas.count is 0")),
    }
    for option, reason in reasons.items():
        if reason:
            raise CardError(f"{option} would have no effect, since {reason}. Remove it from the card.")


def error_model(data: Data, settings: LikelihoodSettings, t0: Array | None) -> ErrorModel:
    """The errors as the card treats them; `t0` holds the predictions that scale them under that option.

    No option scales a multiplicative correlated error with each measured value: that is d'Agostini's bias.
    """
    follows = ~data.absolute
    inverse = np.divide(1.0, data.values, out=np.zeros(data.points), where=follows)
    own = inverse * (settings.errors == "scaled")
    model = ErrorModel(
        measured=data.values,
        linear=data.statistical**2 * own,
        quadratic=(data.uncorrelated_scaled * own) ** 2,
        constant=data.uncorrelated_fixed**2
        + (own == 0) * (data.statistical**2 + data.uncorrelated_scaled**2),
        relative=data.correlated_scaled * inverse[:, None],
        absolute=data.correlated_fixed + data.correlated_scaled * ~follows[:, None],
    )
    if t0 is not None:
        return replace(model, relative=0 * model.relative, absolute=model.sources(model.scales(t0)))
    if settings.normalisation == "offset":
        # The offset that moves a set's best overall scale as much as its normalisation does.
        weights = follows * data.values / model.variances(data.values)
        level = np.zeros(data.points)
        for points in data.slices:
            if follows[points].any():
                level[points] = np.average(data.values[points], weights=weights[points])
        moved = model.relative * normalisation_sources(data)
        return replace(
            model, relative=model.relative - moved, absolute=model.absolute + level[:, None] * moved
        )
    return model
