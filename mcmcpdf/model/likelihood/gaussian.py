"""The χ² of a batch of predictions, with correlated errors and the logarithmic term."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.likelihood.errors import ErrorModel, as_slice
from mcmcpdf.model.likelihood.nuisances import Accuracy, CovarianceSolver, NuisanceSolver, Profile
from mcmcpdf.model.likelihood.whitening import Whitening

_LARGEST_LOGARITHM = 500  # floats reach e^±708


class Chi2Parts(NamedTuple):
    """χ² = Σ pulls² + Σ shifts² + Σ logarithms."""

    pulls: Array  # (n, points): residuals after the shifts, over their own errors
    shifts: Array  # (n, sources): the nuisance parameters
    logarithms: Array  # (n, points)
    errors: Array  # (n, points): each point's own error


class _Group:
    """Points that share correlated errors with no others."""

    def __init__(
        self, errors: ErrorModel, points: Array, sources: Array, predictions: Array, residuals: Array
    ) -> None:
        self.points, self.sources = as_slice(points), sources
        self.errors = errors.part(points, sources)
        self._solver: CovarianceSolver | NuisanceSolver | None = None
        if self.errors.lacks_own_error.any():
            self._solver = CovarianceSolver(self.errors, predictions[points])
        elif len(sources):
            self._solver = NuisanceSolver(self.errors, predictions[points], residuals[points])
        self._variances_move = bool(self.errors.linear.any() or self.errors.quadratic.any())
        self._sources_move = bool(self.errors.relative.any())
        self._measured_variances = self.errors.variances(self.errors.measured)

    def evaluate(
        self, predictions: Array, residuals: Array, accuracy: Accuracy
    ) -> tuple[Array, Profile, Array]:
        """χ², the minimum over the nuisance parameters, and V."""
        scales = predictions if self.errors.is_frozen else self.errors.scales(predictions)
        variances = self.errors.variances(scales) if self._variances_move else self._measured_variances
        if self._solver is None:
            weighted = residuals / variances
            profile = Profile(np.vecdot(weighted, residuals), residuals[:, :0], weighted)
        else:
            profile = self._solver.solve(residuals, scales, variances, accuracy)
        logarithm = _log_product(self.errors.growth(variances)) if self._variances_move else 0.0
        return profile.chi2 + logarithm, profile, variances

    def error_gradient(self, predictions: Array, profile: Profile, variances: Array) -> Array | float:
        """The derivative of χ² through the errors' dependence on the predictions."""
        errors, weighted = self.errors, profile.weighted
        gradient: Array | float = 0.0
        if self._variances_move:
            # Where V is zero, so is its slope.
            of_logarithm = 1 / (variances + (self._measured_variances == 0))
            gradient = (of_logarithm - weighted**2) * (errors.linear + 2 * errors.quadratic * predictions)
        if self._sources_move:
            gradient -= 2 * weighted * (profile.shifts @ errors.relative.T)
        return gradient if errors.is_frozen else gradient * (predictions > 0)


def _log_product(factors: Array) -> Array:
    """Σ ln of each row. One logarithm serves a whole row, unless its product leaves the range of floats."""
    with np.errstate(over="ignore", under="ignore", divide="ignore"):
        result = np.log(factors.prod(axis=1))
    extreme = ~(np.abs(result) < _LARGEST_LOGARITHM)
    result[extreme] = np.log(factors[extreme]).sum(axis=1)
    return result


class Likelihood:
    """χ² = min over b of [Σ (residual - G b)² / V + b²] + Σ ln(V / V_measured); see ErrorModel.

    It is fastest near the reference `predictions` and `residuals`, and does not otherwise depend on them.
    Residuals are passed apart from predictions, so each row may have its own data.
    """

    def __init__(
        self, errors: ErrorModel, predictions: Array, residuals: Array, for_sampling: bool = False
    ) -> None:
        self.errors = errors
        self._accuracy = Accuracy.SAMPLING if for_sampling else Accuracy.VALUE
        self._reference = predictions
        self._groups = [_Group(errors, *group, predictions, residuals) for group in errors.groups()]

    def evaluate(
        self, predictions: Array, residuals: Array, with_derivatives: bool
    ) -> tuple[Array, Callable[[], tuple[Array, Array]]]:
        """χ², and a function for its derivatives in the predictions and the residuals."""
        accuracy = Accuracy.GRADIENT if with_derivatives else self._accuracy
        results = [
            group.evaluate(predictions[:, group.points], residuals[:, group.points], accuracy)
            for group in self._groups
        ]

        def derivatives() -> tuple[Array, Array]:
            on_predictions, on_residuals = np.empty_like(predictions), np.empty_like(residuals)
            for group, (_, profile, variances) in zip(self._groups, results, strict=True):
                points = group.points
                on_predictions[:, points] = group.error_gradient(predictions[:, points], profile, variances)
                on_residuals[:, points] = 2 * profile.weighted
            return on_predictions, on_residuals

        return np.sum([result[0] for result in results], axis=0), derivatives

    def parts(self, predictions: Array, residuals: Array) -> Chi2Parts:
        """χ² point by point and source by source. A point with no own error has no pull."""
        pulls, logarithms, errors = (np.empty_like(residuals) for _ in range(3))
        shifts = np.zeros((len(residuals), self.errors.relative.shape[1]))
        for group in self._groups:
            points = group.points
            _, profile, variances = group.evaluate(
                predictions[:, points], residuals[:, points], Accuracy.GRADIENT
            )
            errors[:, points] = np.sqrt(variances)
            pulls[:, points] = profile.weighted * errors[:, points]
            logarithms[:, points] = np.log(group.errors.growth(variances))
            shifts[:, group.sources] = profile.shifts
        return Chi2Parts(pulls, shifts, logarithms, errors)

    @cached_property
    def whitening(self) -> Whitening:
        """That of the covariance at the reference predictions."""
        return Whitening(self.errors.frozen(self._reference))
