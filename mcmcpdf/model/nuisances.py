"""Profiling the nuisance parameters of a batch without factorising a matrix for each row."""

from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.covariance import ErrorModel

_ROUNDS = 12
_STALLED = 0.25  # a round that leaves more than this share of the last round's gain is too slow
_VALUE_TOLERANCE = 1e-5  # in χ²
_GRADIENT_TOLERANCE = 1e-15  # a gradient is only as good as the square root of this


class Profile(NamedTuple):
    chi2: Array  # (n,): the shifted residuals and the penalty
    shifts: Array  # (n, sources) in the solver's own basis
    weighted: Array  # (n, points): shifted residual / variance


class NuisanceSolver:
    """min over b of Σ (residual - G b)² / V + b², by iteration with the curvature frozen at a reference.

    The sources are rotated so that the frozen curvature is diagonal. Each round's χ² is evaluated in double
    precision; it is stationary in b, so the search for b may run in single precision.
    """

    def __init__(self, errors: ErrorModel, predictions: Array, residuals: Array) -> None:
        scales = errors.scales(predictions)
        weighted = errors.sources(scales) / np.sqrt(errors.variances(scales))[:, None]
        eigenvalues, self.rotation = np.linalg.eigh(weighted.T @ weighted)
        self._curvature = 1 + eigenvalues
        self._start = (
            (residuals / np.sqrt(errors.variances(scales))) @ weighted @ self.rotation / self._curvature
        )
        self.relative, self._absolute = (
            matrix @ self.rotation if matrix.any() else None for matrix in (errors.relative, errors.absolute)
        )
        self._single = [None if matrix is None else matrix.astype(np.float32) for matrix in self._matrices]
        self._start_shifts = [None if matrix is None else matrix @ self._start for matrix in self._matrices]
        self._errors = errors

    @property
    def _matrices(self) -> list[Array | None]:
        return [self.relative, self._absolute]

    def _products(self, shifts: Array) -> list[Array | None]:
        return [None if matrix is None else shifts @ matrix.T for matrix in self._matrices]

    @staticmethod
    def _shifted(residuals: Array, scales: Array, products: list[Array | None]) -> Array:
        relative, absolute = products
        if relative is None:
            return residuals - absolute
        shifted = scales * relative
        np.subtract(residuals, shifted, out=shifted)
        if absolute is not None:
            shifted -= absolute
        return shifted

    def _descent(self, weighted: Array, scales: Array, shifts: Array, precise: bool) -> Array:
        """Gᵀ weighted - b, which is minus half the gradient in b."""
        relative, absolute = self._matrices if precise else self._single
        descent = -shifts
        if relative is not None:
            descent = descent + (weighted * scales).astype(relative.dtype, copy=False) @ relative
        if absolute is not None:
            descent = descent + weighted.astype(absolute.dtype, copy=False) @ absolute
        return descent

    def solve(self, residuals: Array, scales: Array, weights: Array, precise: bool) -> Profile:
        """The profile for weights 1 / V. Unless `precise`, only its χ² is converged."""
        result = Profile(
            np.empty(len(residuals)), np.empty((len(residuals), len(self._start))), np.empty_like(residuals)
        )
        rows = np.arange(len(residuals))
        shifts = np.tile(self._start, (len(rows), 1))
        products, last_gain = self._start_shifts, np.full(len(rows), np.inf)
        for round_number in range(_ROUNDS + 1):
            shifted = self._shifted(residuals, scales, products)
            weighted = shifted * weights
            descent = self._descent(weighted, scales, shifts, precise)
            step = descent / self._curvature
            gain = np.vecdot(descent, step)
            if round_number:
                # The next round would gain about `gain`, up to the rate at which the steps shrink.
                rate = gain / np.maximum(last_gain, 1e-300)
                done = (
                    ~(gain > _GRADIENT_TOLERANCE) if precise else ~(gain * np.sqrt(rate) > _VALUE_TOLERANCE)
                )
                done |= round_number == _ROUNDS
                chi2 = np.vecdot(weighted, shifted) + np.vecdot(shifts, shifts) - gain
                if len(rows) == len(result.chi2) and done.all():
                    return Profile(chi2, shifts, weighted)
                for whole, part in zip(result, (chi2, shifts, weighted), strict=True):
                    whole[rows[done]] = part[done]
                if done.all():
                    break
                for row in np.flatnonzero(~done & ((rate > _STALLED) | (round_number == _ROUNDS - 1))):
                    step[row] = self._newton_step(descent[row], scales[row], weights[row])
                rows, residuals, scales, weights, shifts, step, gain = (
                    array[~done] for array in (rows, residuals, scales, weights, shifts, step, gain)
                )
            shifts, last_gain = shifts + step, gain
            products = self._products(shifts)
        return result

    def _newton_step(self, descent: Array, scales: Array, weights: Array) -> Array:
        """The step to the minimum for one row, by factorisation."""
        weighted = self._errors.sources(scales) * np.sqrt(weights)[:, None]
        curvature = weighted.T @ weighted
        curvature[np.diag_indices_from(curvature)] += 1 + 1e-14 * np.trace(curvature)
        return np.linalg.solve(curvature, self.rotation @ descent) @ self.rotation
