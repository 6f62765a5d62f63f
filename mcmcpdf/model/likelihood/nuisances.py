"""Profiling the nuisance parameters of a batch without factorising a matrix for each row."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.likelihood.errors import ErrorModel

_ROUNDS = 12
_STALLED = 0.25  # a round that leaves more than this share of the last round's gain is too slow
_SINGLE_GAIN = 100.0  # single precision serves while moving b lowers χ² by less than this factor
_ROUNDING = 1e-12  # of χ² at the reference's b: no smaller value can be told from rounding


class Accuracy(Enum):
    """Each value is the tolerance in χ². A gradient is only as good as its square root."""

    SAMPLING = 1e-3  # the error is 1e-5 at most draws
    VALUE = 1e-8
    GRADIENT = 1e-16


class Profile(NamedTuple):
    """Only `chi2` is meaningful below Accuracy.GRADIENT."""

    chi2: Array  # (n,): the shifted residuals and the penalty
    shifts: Array  # (n, sources) in the solver's own basis
    weighted: Array  # (n, points): shifted residual / variance


class _Sources(NamedTuple):
    """G = scales × relative + absolute, for each row's own scales. A matrix of zeros is None."""

    relative: Array | None
    absolute: Array | None

    def times(self, scales: Array, shifts: Array) -> Array:
        if self.relative is None:
            assert self.absolute is not None
            return shifts @ self.absolute.T
        product = scales * (shifts @ self.relative.T)
        return product if self.absolute is None else np.add(product, shifts @ self.absolute.T, out=product)

    def transposed_times(self, scales: Array, weighted: Array) -> Array:
        if self.relative is None:
            return weighted @ self.absolute
        product = (weighted * scales) @ self.relative
        return product if self.absolute is None else product + weighted @ self.absolute


class NuisanceSolver:
    """min over b of Σ (residual - G b)² / V + b², by iteration with the curvature frozen at a reference.

    The sources are rotated so that the frozen curvature is diagonal. χ² at the reference's b is always in
    double precision. For sampling, the few units that moving b gains are computed in single precision.
    """

    def __init__(self, errors: ErrorModel, predictions: Array, residuals: Array) -> None:
        scales = errors.scales(predictions)
        widths = np.sqrt(errors.variances(scales))
        weighted = errors.sources(scales) / widths[:, None]
        eigenvalues, self.rotation = np.linalg.eigh(weighted.T @ weighted)
        self._curvature = 1 + eigenvalues
        self._start = (residuals / widths) @ weighted @ self.rotation / self._curvature
        rotated = [
            matrix @ self.rotation if matrix.any() else None for matrix in (errors.relative, errors.absolute)
        ]
        self.sources = _Sources(*rotated)
        self._single = _Sources(
            *(None if matrix is None else matrix.astype(np.float32) for matrix in rotated)
        )
        self._errors = errors

    def solve(self, residuals: Array, scales: Array, weights: Array, accuracy: Accuracy) -> Profile:
        """The profile for weights 1 / V. Far from the reference it is a small difference of large numbers."""
        result, before = self._iterate(residuals, scales, weights, accuracy)
        if accuracy is Accuracy.SAMPLING:
            lost = before > _SINGLE_GAIN * (result.chi2 + residuals.shape[1])
            if lost.any():
                result.chi2[lost] = self.solve(
                    residuals[lost], scales[lost], weights[lost], Accuracy.VALUE
                ).chi2
        np.maximum(result.chi2, _ROUNDING * before, out=result.chi2)
        return result

    def _iterate(
        self, residuals: Array, scales: Array, weights: Array, accuracy: Accuracy
    ) -> tuple[Profile, Array]:
        """The profile, and χ² at the reference's b."""
        shifted = residuals - self.sources.times(scales, self._start)
        weighted = shifted * weights
        before = np.vecdot(weighted, shifted) + self._start @ self._start
        chi2 = before.copy()
        result = Profile(chi2, np.tile(self._start, (len(chi2), 1)), weighted)
        sources, dtype = (
            (self._single, np.float32) if accuracy is Accuracy.SAMPLING else (self.sources, np.float64)
        )
        scales, weights, weighted = (array.astype(dtype, copy=False) for array in (scales, weights, weighted))
        descent = sources.transposed_times(scales, weighted) - self._start  # minus half the gradient in b
        rows, step = np.arange(len(chi2)), descent / self._curvature
        for round_number in range(_ROUNDS):
            change = sources.times(scales, step.astype(dtype, copy=False))
            change *= weights
            gain = np.vecdot(descent, step)
            descent -= sources.transposed_times(scales, change) + step
            chi2[rows] -= gain + np.vecdot(descent, step)
            if accuracy is Accuracy.GRADIENT:
                result.shifts[rows] += step
                result.weighted[rows] -= change
            step = descent / self._curvature
            # The next round would gain about `left`, up to the rate at which the steps shrink.
            left = np.vecdot(descent, step)
            rate = left / np.maximum(gain, 1e-300)
            going = left * np.sqrt(rate) > accuracy.value
            chi2[rows[~going]] -= left[~going]
            if not going.any():
                break
            for row in np.flatnonzero(going & ((rate > _STALLED) | (round_number >= _ROUNDS - 2))):
                step[row] = self._newton_step(descent[row], scales[row], weights[row])
            if not going.all():
                rows, scales, weights, descent, step = (
                    array[going] for array in (rows, scales, weights, descent, step)
                )
        return result, before

    def _newton_step(self, descent: Array, scales: Array, weights: Array) -> Array:
        """The step to the minimum for one row, by factorisation."""
        weighted = self._errors.sources(scales) * np.sqrt(weights)[:, None]
        curvature = weighted.T @ weighted
        curvature[np.diag_indices_from(curvature)] += 1 + 1e-14 * np.trace(curvature)
        return np.linalg.solve(curvature, self.rotation @ descent) @ self.rotation
