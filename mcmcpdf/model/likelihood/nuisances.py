"""rᵀ (V + G Gᵀ)⁻¹ r for a batch in which each row has its own V and G, without a factorisation for each.

It equals the minimum over the nuisance parameters b of Σ (r - G b)² / V + b² (Stump et al., hep-ph/0101051,
appendix B). Both solvers factorise once, at reference predictions, and iterate from there. So the reference
decides how fast they are, and not what they give.
"""

from enum import Enum
from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.likelihood.conjugate_gradients import Rows, conjugate_gradients
from mcmcpdf.model.likelihood.errors import ErrorModel
from mcmcpdf.model.likelihood.whitening import Whitening

_ROUNDS = 40  # cost about as much as the factorisation that then finishes a row
_SINGLE_GAIN = 100.0  # single precision serves while moving b lowers χ² by less than this factor
_ROUNDING = 1e-12  # of χ² at the reference's b: no smaller value can be told from rounding


class Accuracy(Enum):
    """Each value is the tolerance in χ². A gradient is only as good as its square root."""

    SAMPLING = 1e-3  # the error is about 1e-4 at most draws
    VALUE = 1e-8
    GRADIENT = 1e-16


class Profile(NamedTuple):
    """The minimum over b. Only `chi2` is meaningful below Accuracy.GRADIENT."""

    chi2: Array  # (n,): the shifted residuals and the penalty
    shifts: Array  # (n, sources): b
    weighted: Array  # (n, points): C⁻¹ r, which is shifted residual / variance


class _Sources(NamedTuple):
    """G = scales × relative + absolute, for each row's own scales. A matrix of zeros is None."""

    relative: Array | None
    absolute: Array | None

    @classmethod
    def of(cls, errors: ErrorModel, rotation: Array | None = None, dtype: type = np.float64) -> "_Sources":
        def prepared(matrix: Array) -> Array:
            return (matrix if rotation is None else matrix @ rotation).astype(dtype)

        return cls(*(prepared(each) if each.any() else None for each in (errors.relative, errors.absolute)))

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
    """Iterates on b, whose curvature is 1 + Gᵀ V⁻¹ G. Every point needs an own error.

    The sources are rotated so that the reference's curvature is diagonal. χ² at the reference's b is always
    in double precision. For sampling, the few units that moving b gains are computed in single precision.
    """

    def __init__(self, errors: ErrorModel, predictions: Array, residuals: Array) -> None:
        scales = errors.scales(predictions)
        widths = np.sqrt(errors.variances(scales))
        weighted = errors.sources(scales) / widths[:, None]
        eigenvalues, self._rotation = np.linalg.eigh(weighted.T @ weighted)
        self._curvature = 1 + eigenvalues
        self._start = (residuals / widths) @ weighted @ self._rotation / self._curvature
        self._double = _Sources.of(errors, self._rotation)
        self._single = _Sources.of(errors, self._rotation, np.float32)
        self._errors = errors

    def solve(self, residuals: Array, scales: Array, variances: Array, accuracy: Accuracy) -> Profile:
        """Far from the reference, χ² is a small difference of large numbers."""
        weights = 1 / variances
        shifted = residuals - self._double.times(scales, self._start)
        weighted = shifted * weights
        before = np.vecdot(weighted, shifted) + self._start @ self._start
        moves, gain = self._move(weighted, scales, weights, single=accuracy is Accuracy.SAMPLING, to=accuracy)
        if accuracy is Accuracy.SAMPLING:
            lost = ~(before < _SINGLE_GAIN * (before - gain + residuals.shape[1]))
            if lost.any():
                arrays = weighted[lost], scales[lost], np.broadcast_to(weights, weighted.shape)[lost]
                gain[lost] = self._move(*arrays, single=False, to=Accuracy.VALUE)[1]
        if accuracy is not Accuracy.GRADIENT:
            return Profile(np.maximum(before - gain, _ROUNDING * before), moves, weighted)
        shifted -= self._double.times(scales, moves)
        weighted, shifts = shifted * weights, self._start + moves
        chi2 = np.vecdot(weighted, shifted) + np.vecdot(shifts, shifts)
        return Profile(chi2, shifts @ self._rotation.T, weighted)

    def _move(
        self, weighted: Array, scales: Array, weights: Array, single: bool, to: Accuracy
    ) -> tuple[Array, Array]:
        """The step from the reference's b to each row's minimum, and by how much it lowers χ²."""
        sources, dtype = (self._single, np.float32) if single else (self._double, np.float64)
        if sources.relative is not None:
            scales = scales.astype(dtype, copy=False)
        # Minus half the gradient in b.
        descent = sources.transposed_times(scales, weighted.astype(dtype, copy=False)) - self._start
        if self._errors.is_frozen:
            return descent / self._curvature, np.vecdot(descent, descent / self._curvature)
        weights = np.broadcast_to(weights.astype(dtype, copy=False), weighted.shape)

        def times_curvature(rows: Rows, step: Array) -> Array:
            own = scales[rows]
            change = sources.times(own, step.astype(dtype, copy=False))
            change *= weights[rows]
            return sources.transposed_times(own, change) + step

        moves, gain, unfinished, remainders = conjugate_gradients(
            descent, times_curvature, lambda slope: slope / self._curvature, to.value, _ROUNDS
        )
        for row, remainder in zip(unfinished, remainders, strict=True):
            step = self._newton_step(remainder, scales[row], weights[row])
            moves[row] += step
            gain[row] += remainder @ step
        return moves, gain

    def _newton_step(self, descent: Array, scales: Array, weights: Array) -> Array:
        """The step to the minimum for one row, by factorisation."""
        weighted = self._errors.sources(scales) * np.sqrt(weights)[:, None]
        curvature = weighted.T @ weighted
        curvature[np.diag_indices_from(curvature)] += 1 + 1e-15 * np.trace(curvature)
        return np.linalg.solve(curvature, self._rotation @ descent) @ self._rotation


class CovarianceSolver:
    """Iterates on C⁻¹ r. It is slower, but never divides by V, so points may lack an own error."""

    def __init__(self, errors: ErrorModel, predictions: Array) -> None:
        self._errors, self._sources = errors, _Sources.of(errors)
        self._reference = Whitening(errors.frozen(predictions))

    def solve(self, residuals: Array, scales: Array, variances: Array, accuracy: Accuracy) -> Profile:
        """The covariance may be nearly singular, so even for sampling the tolerance is tight."""
        sources, variances = self._sources, np.broadcast_to(variances, residuals.shape)

        def times_covariance(rows: Rows, vectors: Array) -> Array:
            shifts = sources.transposed_times(scales[rows], vectors)
            return variances[rows] * vectors + sources.times(scales[rows], shifts)

        if self._errors.is_frozen:
            chi2, weighted = _solve(self._reference, residuals)
        else:
            tolerance = min(accuracy.value, Accuracy.VALUE.value)
            weighted, chi2, unfinished, _ = conjugate_gradients(
                residuals, times_covariance, self._reference.solve, tolerance, _ROUNDS
            )
            # The iteration's own record can drift from the truth when C is nearly singular.
            drifted = ~np.isclose(np.vecdot(residuals, weighted), chi2, rtol=1e-7, atol=1e-3)
            for row in np.union1d(unfinished, np.flatnonzero(drifted & np.isfinite(chi2))):
                chi2[row], weighted[row] = _solve(Whitening(self._errors.frozen(scales[row])), residuals[row])
        return Profile(chi2, sources.transposed_times(scales, weighted), weighted)


def _solve(whitening: Whitening, residuals: Array) -> tuple[Array, Array]:
    """rᵀ C⁻¹ r and C⁻¹ r."""
    whitened = whitening(residuals)
    return np.vecdot(whitened, whitened), whitening.pull_back(whitened)
