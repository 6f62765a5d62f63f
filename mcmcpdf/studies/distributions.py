"""The shape of a posterior, two quantities at a time, and that of its χ²."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcmcpdf.analysis import ONE_SIGMA, gamma_method
from mcmcpdf.arrays import Array
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.studies.members import has_hessian
from mcmcpdf.studies.quantities import Quantities
from mcmcpdf.studies.result import Result

CONTOUR_LEVELS = np.array([ONE_SIGMA, 0.95])

_CONTOUR_BINS = 80
_DEGENERATE = 1e-9  # 1 - |correlation| of two quantities that are really one


@dataclass(frozen=True)
class Normal:
    """The normal distribution that a fit's Hessian gives some quantities."""

    centre: Array
    covariance: Array

    def ellipses(self, pair: list[int]) -> Array:
        """The contours of two of them, like `contours`."""
        angles = np.append(np.linspace(0, 2 * np.pi, 61), np.nan)
        circles = np.outer(np.sqrt(-2 * np.log(1 - CONTOUR_LEVELS)), np.exp(1j * angles)).ravel()
        variances, axes = np.linalg.eigh(self.covariance[np.ix_(pair, pair)])
        return self.centre[pair] + (axes * np.sqrt(variances.clip(min=0)) @ [circles.real, circles.imag]).T


def hessian_normal(fit: Fit | None, quantities: Quantities) -> Normal | None:
    """By linear propagation, if there is a fit with a valid Hessian."""
    if not (fit and has_hessian(fit)):
        return None
    jacobian = quantities.jacobian(fit.values)
    return Normal(quantities(fit.values)[0], jacobian @ fit.covariance @ jacobian.T)


def correlations(samples: Array) -> tuple[Array, list[list[int]]] | None:
    """The matrix of the columns of samples (n, k), and their pairs, strongest first. None for too few."""
    if not (1 < samples.shape[1] < len(np.unique(samples[:: max(1, len(samples) // 1000)], axis=0)) - 1):
        return None
    with np.errstate(all="ignore"):
        matrix = np.corrcoef(samples.T)
    pairs = np.column_stack(np.triu_indices(len(matrix), 1))
    strengths = np.abs(matrix[*pairs.T])
    return matrix, [pairs[at].tolist() for at in np.argsort(-strengths) if strengths[at] < 1 - _DEGENERATE]


def contours(samples: Array) -> Array:
    """Lines (k, 2), parted by NaN, that hold CONTOUR_LEVELS of samples (n, 2).

    The density is smoothed in whitened coordinates, which keeps a ridge thin.
    """
    from contourpy import contour_generator

    mean, root = samples.mean(axis=0), np.linalg.cholesky(np.cov(samples.T))
    white = (samples - mean) @ np.linalg.inv(root).T
    counts, edges = np.histogramdd(white, _CONTOUR_BINS, [(-6, 6)] * 2)
    centres = [(each[1:] + each[:-1]) / 2 for each in edges]
    width = len(samples) ** (-1 / 6)  # Scott's rule
    left, right = (np.exp(-(((each[:, None] - each) / width) ** 2) / 2) for each in centres)
    density = left @ counts @ right
    order = np.argsort(-density, axis=None)
    held = np.cumsum(counts.ravel()[order])
    heights = np.interp(CONTOUR_LEVELS * len(samples), held, density.ravel()[order])
    generator = contour_generator(centres[0], centres[1], density.T)
    lines: list[Any] = [
        part for height in heights for line in generator.lines(height) for part in (line, [[np.nan] * 2])
    ]
    return mean + np.vstack([np.empty((0, 2)), *lines]) @ root.T


def chi2_density(values: Array, degrees: float) -> Array:
    """The density of the χ² law."""
    half = degrees / 2
    return np.exp((half - 1) * np.log(values / 2) - values / 2 - math.lgamma(half)) / 2


@dataclass(frozen=True)
class Chi2Excess:
    """χ² - 2 ln(prior) of the draws above its minimum. Its mean is a χ² law's degrees of freedom."""

    values: Array
    minimum: float
    mean: float
    mean_error: float
    has_prior: bool


def chi2_excess(result: Result) -> Chi2Excess:
    """Of a run with chains. Priors add to χ² as further data would, and uniform ones add nothing."""
    values = -2 * result.stored.stat("lp")
    lowest = min(-2 * result.posterior.log_density(result.stored.best_parameters)[0], values.min())
    found, has_prior = gamma_method(values - lowest), not np.allclose(values, result.stored.stat("chi2"))
    return Chi2Excess(values - lowest, lowest, found.mean, found.error, has_prior)
