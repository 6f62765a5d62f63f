"""The data's covariance as a function of the predictions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.card.likelihood import LikelihoodSettings
from mcmcpdf.data import Data
from mcmcpdf.data.covariance import MAX_MATRIX_ROWS
from mcmcpdf.errors import CardError

_NORMALISATION_SPREAD = 0.05  # how much rounding may vary a normalisation's relative size within a set
# Of a point's variance. Dividing by a smaller V would cost χ² more than five of its sixteen digits.
_SMALLEST_OWN_SHARE = 1e-5


@dataclass(frozen=True, eq=False)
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
        """S."""
        return predictions if predictions.min() > 0 else np.where(predictions > 0, predictions, self.measured)

    def variances(self, scales: Array) -> Array:
        """V: the square of each point's own error."""
        variances = self.quadratic * scales
        variances += self.linear
        variances *= scales
        variances += self.constant
        return variances

    def sources(self, scales: Array) -> Array:
        """G for one vector of scales, or for each row of a batch."""
        return scales[..., None] * self.relative + self.absolute

    @cached_property
    def is_frozen(self) -> bool:
        """Whether the covariance is the same for all predictions."""
        return not (self.linear.any() or self.quadratic.any() or self.relative.any())

    @cached_property
    def _measured_variances(self) -> Array:
        return self.variances(self.measured)

    def growth(self, variances: Array) -> Array:
        """V over V at the measured values, whose logarithm is part of χ²; 1 for a point with no own error."""
        measured = self._measured_variances
        if measured.all():
            return variances * (1 / measured)
        return np.divide(variances, measured, out=np.ones_like(variances), where=measured > 0)

    @cached_property
    def lacks_own_error(self) -> Array:
        """The points whose own error is zero, or so small beside the others that 1 / V loses digits."""
        sources = self.sources(self.measured)
        shares = self._measured_variances / (self._measured_variances + np.vecdot(sources, sources))
        lacking = shares < _SMALLEST_OWN_SHARE
        # They take a dense matrix. Among very many, the own errors dominate χ² and lose no digits.
        lacking[np.argsort(shares)[MAX_MATRIX_ROWS:]] = False
        return lacking

    def point_errors(self, scales: Array) -> Array:
        """A unit for each point's residual: its own error, or its total error if it lacks one."""
        variances, lacking = self.variances(scales), self.lacks_own_error
        variances[lacking] += np.sum(self.sources(scales)[lacking] ** 2, axis=1)
        return np.sqrt(variances)

    def frozen(self, predictions: Array) -> Self:
        """The constant covariance C₀ at these predictions (the t0 method: Ball et al., arXiv:0912.2276)."""
        scales, zero = self.scales(predictions), np.zeros_like(self.measured)
        return type(self)(
            self.measured, zero, zero, self.variances(scales), 0 * self.relative, self.sources(scales)
        )

    def log_overlap(self, predictions: Array) -> float:
        """ln det(covariance) - Σ ln V, over V > 0: the part of the determinant that χ²'s log term leaves out.

        It is ln det(1 + Gᵀ V⁻¹ G). Points that lack an own error border that matrix, in place of entering it.
        """
        scales, lacking = self.scales(predictions), self.lacks_own_error
        weighted = self.sources(scales) / (errors := self.point_errors(scales))[:, None]
        ordinary, border, own = weighted[~lacking], weighted[lacking], self.variances(scales)[lacking]
        curvature = np.eye(weighted.shape[1]) + ordinary.T @ ordinary
        bordered = np.block([[curvature, border.T], [border, -np.diag(own / errors[lacking] ** 2)]])
        units = 2 * np.log(errors[lacking]).sum() - np.log(own[own > 0]).sum()
        return float(np.linalg.slogdet(bordered)[1] + units)

    def noise(self, normal: Array) -> Array:
        """Draws from a frozen covariance, given standard normal numbers (n, points + sources)."""
        points = len(self.measured)
        return normal[:, :points] * np.sqrt(self.constant) + normal[:, points:] @ self.absolute.T

    def part(self, points: Array | slice, sources: Array) -> Self:
        """The covariance of some points, from some of the sources."""
        vectors = [vector[points] for vector in (self.measured, self.linear, self.quadratic, self.constant)]
        matrices = [matrix[points][:, sources] for matrix in (self.relative, self.absolute)]
        return type(self)(*vectors, *matrices)

    def groups(self) -> list[tuple[Array, Array]]:
        """The points and sources of each block of the covariance; uncorrelated points form one group."""
        touches = (self.relative != 0) | (self.absolute != 0)
        labels = np.full(len(touches), -1)
        for source, column in enumerate(touches.T):
            linked = np.zeros(touches.shape[1] + 1, dtype=bool)
            linked[labels[column & (labels >= 0)]] = True
            labels[column | linked[labels]] = source
        groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        return [(points, np.flatnonzero(touches[points].any(axis=0))) for points in groups]


def as_slice(points: Array) -> Array | slice:
    """Increasing indices as a slice, which selects without copying, if they have no gaps."""
    is_whole = len(points) and points[-1] - points[0] + 1 == len(points)
    return slice(points[0], points[-1] + 1) if is_whole else points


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
        "likelihood.errors: t0": settings.errors == "t0"
        and not (data.uncorrelated_scaled[follows].any() or data.correlated_scaled[follows].any())
        and "no error is multiplicative; errors: fixed gives the same χ²",
        "likelihood.normalisation: t0": settings.normalisation == "t0"
        and settings.errors != "t0"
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
    statistical, uncorrelated = (
        inverse * (settings.errors in choices) for choices in (("scaled",), ("scaled", "t0"))
    )
    model = ErrorModel(
        measured=data.values,
        linear=data.statistical**2 * statistical,
        quadratic=(data.uncorrelated_scaled * uncorrelated) ** 2,
        constant=data.uncorrelated_fixed**2
        + (statistical == 0) * data.statistical**2
        + (uncorrelated == 0) * data.uncorrelated_scaled**2,
        relative=data.correlated_scaled * inverse[:, None],
        absolute=data.correlated_fixed + data.correlated_scaled * ~follows[:, None],
    )
    if t0 is not None and settings.errors == "t0":
        return model.frozen(t0)
    if t0 is not None:
        return replace(model, relative=0 * model.relative, absolute=model.sources(model.scales(t0)))
    if settings.normalisation == "offset":
        # The offset that moves a set's best overall scale as much as its normalisation does.
        weights = follows * data.values / model.point_errors(data.values) ** 2
        level = np.zeros(data.points)
        for points in data.slices:
            if follows[points].any():
                level[points] = np.average(data.values[points], weights=weights[points])
        moved = model.relative * normalisation_sources(data)
        return replace(
            model, relative=model.relative - moved, absolute=model.absolute + level[:, None] * moved
        )
    return model
