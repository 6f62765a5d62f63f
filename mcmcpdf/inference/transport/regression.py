"""Fitting a triangular layer: each coordinate is regressed on polynomials of the earlier residuals."""

from itertools import combinations_with_replacement

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.transport.layers import WIDTH_REACH, Triangular, factor_values

_QUADRATIC_TERMS = 300  # about; with many parameters, one factor must be among the leading coordinates
_CUBIC = 4  # all factors of a cubic term are among this many leading coordinates
_THRESHOLDS = np.array([np.inf, 1, 0.4, 0.2, 0.1, 0.05, 0.025])  # on a term's effect, in residual widths


def _monomials(size: int) -> Array:
    """The factors (3, monomials) of the candidate terms, ordered by their latest coordinate."""
    earlier = range(1, size)
    rows = [(0, 0, 0), *((0, 0, index) for index in earlier)]
    rows += [
        (0, *pair) for pair in combinations_with_replacement(earlier, 2) if pair[0] * size <= _QUADRATIC_TERMS
    ]
    rows += [(a, b, c) for a, b, c in combinations_with_replacement(earlier[:_CUBIC], 3)]
    return np.array(sorted(rows, key=max)).T


def _pruned_fits(gram: Array, overlap: Array, always: Array, thresholds: Array) -> Array:
    """For each threshold, least squares on the features whose own effect exceeds it."""
    inverse = np.linalg.inv(gram)
    effects = np.abs(inverse @ overlap) / np.sqrt(np.diag(inverse) * gram[0, 0])
    solutions = np.zeros((len(thresholds), len(overlap)))
    for solution, threshold in zip(solutions, thresholds, strict=True):
        keep = np.flatnonzero(always | (effects > threshold))
        solution[keep] = np.linalg.solve(gram[np.ix_(keep, keep)], overlap[keep])
    return solutions


def _sparse_regression(grams: Array, overlaps: Array, total: float, always: Array) -> Array:
    """Least squares from the normal equations of two halves of the draws, with feature 0 the constant.

    The threshold for keeping a feature is chosen by fitting on each half and testing on the other.
    """
    grams = grams + 1e-6 * grams[0, 0, 0] * np.eye(len(always))
    gram, overlap = grams.sum(axis=0), overlaps.sum(axis=0)
    unexplained = max(total - overlap @ np.linalg.solve(gram, overlap), 1e-12 * total)
    thresholds = _THRESHOLDS * np.sqrt(unexplained / gram[0, 0])
    errors = np.zeros(len(thresholds))
    for fitted, tested in ((0, 1), (1, 0)):
        solutions = _pruned_fits(grams[fitted], overlaps[fitted], always, thresholds)
        errors += np.vecdot(solutions @ grams[tested] - 2 * overlaps[tested], solutions)
    return _pruned_fits(gram, overlap, always, thresholds[[np.argmin(errors)]])[0]


def _log_widths(residual: Array, squashed: Array) -> Array:
    """The coefficients of ln(standard deviation) on (1, squashed), by damped Fisher scoring."""
    design = np.vstack([np.ones_like(residual), squashed])
    solver = np.linalg.solve(design @ design.T + np.eye(len(design)), design)
    coefficients = np.zeros(len(design))
    coefficients[0] = np.log(residual.std() + 1e-9)
    for _ in range(6):
        squares = (residual * np.exp(-coefficients @ design)) ** 2
        coefficients += 0.4 * solver @ (np.minimum(squares, 25) - 1)
    return coefficients


def fit_triangular(x: Array, frame: Array, untouched: int = 0) -> tuple[Triangular, Array]:
    """Fit the layer to draws x (d, n), ordered by chain, in `frame`. Returns it and the draws' preimages.

    The first `untouched` coordinates are only centred.
    """
    size, count = x.shape
    centre = x.mean(axis=1, keepdims=True)
    z = np.linalg.solve(frame, x - centre)
    factors = _monomials(size)
    known = np.searchsorted(factors.max(axis=0), np.arange(-1, size), side="right")
    features, grams = np.empty((known[-1], count)), np.empty((2, known[-1], known[-1]))
    coefficients, widths, spreads = np.zeros((size, known[-1])), np.zeros((size, size)), np.ones(size)
    halves = (slice(count // 2), slice(count // 2, None))
    for row in range(size):
        new, used = slice(known[row], known[row + 1]), slice(known[row + 1])
        features[new] = factor_values(z[:row], factors[:, new]).prod(axis=0)
        for gram, half in zip(grams, halves, strict=True):
            gram[new, used] = features[new, half] @ features[used, half].T
            gram[used, new] = gram[new, used].T
        if row < untouched:
            continue
        overlaps = np.array([features[used, half] @ z[row, half] for half in halves])
        linear = factors[1, used] == 0
        coefficients[row, used] = _sparse_regression(grams[:, used, used], overlaps, z[row] @ z[row], linear)
        residual = z[row] - coefficients[row, used] @ features[used]
        squashed = np.tanh(z[:row] / WIDTH_REACH)
        log_widths = _log_widths(residual, squashed)
        spreads[row], widths[row, :row] = np.exp(log_widths[0]), log_widths[1:]
        z[row] = residual * np.exp(-widths[row, :row] @ squashed) / spreads[row]
    needed = coefficients.any(axis=0)
    return Triangular(
        centre, frame * spreads, factors[:, needed], coefficients[:, needed] / spreads[:, None], widths
    ), z
