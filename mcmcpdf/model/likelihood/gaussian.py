"""The χ² of a batch of predictions, with correlated errors and the logarithmic term."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.likelihood.errors import ErrorModel
from mcmcpdf.model.likelihood.nuisances import Accuracy, NuisanceSolver


class Chi2Parts(NamedTuple):
    """χ² = Σ pulls² + Σ shifts² + Σ logarithms."""

    pulls: Array  # (n, points): residuals after the shifts, over their own errors
    shifts: Array  # (n, sources): the nuisance parameters
    logarithms: Array  # (n, points)
    errors: Array  # (n, points): each point's own error


class _Group:
    """Points that share correlated errors with no others."""

    def __init__(
        self, errors: ErrorModel, points: Array | slice, sources: Array, predictions: Array, residuals: Array
    ) -> None:
        self.points, self.sources = points, sources
        self.errors = errors.part(points, sources)
        self.solver = (
            NuisanceSolver(self.errors, predictions[points], residuals[points]) if len(sources) else None
        )
        self._variances_move = bool(self.errors.linear.any() or self.errors.quadratic.any())
        self.measured_variances = self.errors.variances(self.errors.measured)
        self._log_offset = np.log(self.measured_variances).sum()

    def evaluate(
        self, predictions: Array, residuals: Array, accuracy: Accuracy
    ) -> tuple[Array, Array, Array, Array]:
        """χ², the solver's shifts, shifted residual / variance, and 1 / variance."""
        scales = self.errors.scales(predictions)
        if self._variances_move:
            variances = self.errors.variances(scales)
            weights = 1 / variances
            logarithm = np.log(variances, out=variances).sum(axis=1) - self._log_offset
        else:
            weights, logarithm = np.broadcast_to(1 / self.measured_variances, residuals.shape), 0.0
        if self.solver is None:
            weighted = residuals * weights
            return np.vecdot(weighted, residuals) + logarithm, residuals[:, :0], weighted, weights
        chi2, shifts, weighted = self.solver.solve(residuals, scales, weights, accuracy)
        return chi2 + logarithm, shifts, weighted, weights

    def error_gradient(self, predictions: Array, shifts: Array, weighted: Array, weights: Array) -> Array:
        """The derivative of χ² through the errors' dependence on the predictions."""
        gradient = (weights - weighted**2) * (self.errors.linear + 2 * self.errors.quadratic * predictions)
        if self.solver is not None and self.solver.sources.relative is not None:
            gradient -= 2 * weighted * (shifts @ self.solver.sources.relative.T)
        return gradient * (predictions > 0)


def _as_slice(points: Array) -> Array | slice:
    """A slice selects without copying."""
    return slice(points[0], points[-1] + 1) if points[-1] - points[0] + 1 == len(points) else points


def _linked_points(errors: ErrorModel) -> list[tuple[Array | slice, Array]]:
    """The points and sources of each group; points without correlated errors form one group."""
    touches = (errors.relative != 0) | (errors.absolute != 0)
    labels = np.full(len(touches), -1)
    for source, column in enumerate(touches.T):
        linked = np.zeros(touches.shape[1] + 1, dtype=bool)
        linked[labels[column & (labels >= 0)]] = True
        labels[column | linked[labels]] = source
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    return [(_as_slice(points), np.flatnonzero(touches[points].any(axis=0))) for points in groups]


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
        self._groups = [_Group(errors, *group, predictions, residuals) for group in _linked_points(errors)]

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
            for group, (_, shifts, weighted, weights) in zip(self._groups, results, strict=True):
                points = group.points
                on_predictions[:, points] = group.error_gradient(
                    predictions[:, points], shifts, weighted, weights
                )
                on_residuals[:, points] = 2 * weighted
            return on_predictions, on_residuals

        return np.sum([result[0] for result in results], axis=0), derivatives

    def parts(self, predictions: Array, residuals: Array) -> Chi2Parts:
        pulls, logarithms, errors = (np.empty_like(residuals) for _ in range(3))
        all_shifts = np.zeros((len(residuals), self.errors.relative.shape[1]))
        for group in self._groups:
            points = group.points
            _, shifts, weighted, weights = group.evaluate(
                predictions[:, points], residuals[:, points], Accuracy.GRADIENT
            )
            errors[:, points] = weights**-0.5
            pulls[:, points] = weighted * errors[:, points]
            logarithms[:, points] = -np.log(weights * group.measured_variances)
            if group.solver is not None:
                all_shifts[:, group.sources] = shifts @ group.solver.rotation.T
        return Chi2Parts(pulls, all_shifts, logarithms, errors)

    @cached_property
    def whitening(self) -> "Whitening":
        return Whitening(self.errors.frozen(self._reference))


class Whitening:
    """Multiplies residuals by R^(-1/2) / √V, with R a frozen covariance in units of the points' own errors.

    The symmetric root keeps each whitened residual tied to its own point.
    """

    def __init__(self, frozen: ErrorModel) -> None:
        self._errors = np.sqrt(frozen.constant)
        self._groups = []
        for points, sources in _linked_points(frozen):
            weighted = (frozen.absolute[points] / self._errors[points, None])[:, sources]
            directions, singular, _ = np.linalg.svd(weighted, full_matrices=False)
            self._groups.append((points, directions, 1 / np.sqrt(1 + singular**2)))

    def _decorrelate(self, pulls: Array, times: int = 1) -> Array:
        result = pulls.copy()
        for points, directions, kept in self._groups:
            result[..., points] -= (pulls[..., points] @ directions * (1 - kept**times)) @ directions.T
        return result

    def __call__(self, residuals: Array) -> Array:
        return self._decorrelate(residuals / self._errors)

    def pull_back(self, weights: Array) -> Array:
        return self._decorrelate(weights) / self._errors

    def solve(self, residuals: Array) -> Array:
        """C⁻¹ times the residuals: the pull-back of their whitened form, at half the cost."""
        return self._decorrelate(residuals / self._errors, times=2) / self._errors
