"""Turning correlated residuals into independent ones of unit variance, for a frozen covariance."""

from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.likelihood.errors import ErrorModel, as_slice


class _Modes(NamedTuple):
    """The directions in which a group's sources move its ordinary points, in units of their own errors."""

    points: Array | slice
    directions: Array  # (points, modes), orthonormal
    kept: Array  # 1 / the standard deviation along each


class _Conditional(NamedTuple):
    """The normal distribution of a group's points that lack an own error, given its ordinary points."""

    points: Array
    given: _Modes
    slopes: Array  # (modes, points): its mean, for a unit residual along each mode
    inverse_root: Array  # of its covariance; symmetric


class Whitening:
    """Multiplies residuals by a matrix W with WᵀW = C⁻¹, without forming C = V + G Gᵀ.

    For ordinary points W = R^(-1/2) V^(-1/2), with R the covariance in units of their own errors. The
    symmetric root keeps each whitened residual tied to its own point. Points that lack an own error are
    compared with what the ordinary ones predict for them, so that nothing is divided by their V.
    """

    def __init__(self, frozen: ErrorModel) -> None:
        self._errors = frozen.point_errors(frozen.measured)
        self._modes: list[_Modes] = []
        self._conditionals: list[_Conditional] = []
        lacking = frozen.lacks_own_error
        for points, sources in frozen.groups():
            ordinary, bare = points[~lacking[points]], points[lacking[points]]
            on_ordinary, on_bare = (
                frozen.absolute[np.ix_(rows, sources)] / self._errors[rows, None] for rows in (ordinary, bare)
            )
            directions, singular, mixtures = np.linalg.svd(on_ordinary, full_matrices=False)
            kept = 1 / np.sqrt(1 + singular**2)
            self._modes.append(modes := _Modes(as_slice(ordinary), directions, kept))
            if len(bare):
                # The ordinary points narrow the nuisance parameters by `kept` along each mixture.
                along = on_bare @ mixtures.T
                own = np.diag(np.sqrt(frozen.constant[bare]) / self._errors[bare])
                root = np.hstack([on_bare - along * (1 - kept) @ mixtures, own])
                axes, widths, _ = np.linalg.svd(root, full_matrices=False)
                slopes = (along * singular * kept**2).T
                self._conditionals.append(_Conditional(bare, modes, slopes, axes / widths @ axes.T))

    def __call__(self, residuals: Array) -> Array:
        return self._whiten(residuals / self._errors, times=1)

    def pull_back(self, weights: Array) -> Array:
        """Weights of the whitened residuals as weights of the residuals."""
        return self._pull_back_conditionals(self._decorrelate(weights, times=1))

    def solve(self, residuals: Array) -> Array:
        """C⁻¹ times the residuals: the pull-back of their whitened form, at half the cost."""
        return self._pull_back_conditionals(self._whiten(residuals / self._errors, times=2))

    def _decorrelate(self, pulls: Array, times: int) -> Array:
        result = pulls.copy()
        for points, directions, kept in self._modes:
            result[..., points] -= (pulls[..., points] @ directions * (1 - kept**times)) @ directions.T
        return result

    def _whiten(self, pulls: Array, times: int) -> Array:
        """Ordinary points are decorrelated `times` times, and the others once."""
        result = self._decorrelate(pulls, times)
        for points, given, slopes, inverse_root in self._conditionals:
            expected = pulls[..., given.points] @ given.directions @ slopes
            result[..., points] = (pulls[..., points] - expected) @ inverse_root
        return result

    def _pull_back_conditionals(self, weights: Array) -> Array:
        """Overwrites its argument."""
        for points, given, slopes, inverse_root in self._conditionals:
            weights[..., points] = weights[..., points] @ inverse_root
            weights[..., given.points] -= weights[..., points] @ slopes.T @ given.directions.T
        return weights / self._errors
