"""χ² as a simple function of a few coordinates that are linear in the predictions.

χ² ≈ l + Σ skew t² tanh(t / 3) + |y|². The y are whitened residuals along the directions in which they vary.
Each t is one prediction that varies enough for the errors, which follow it, to make χ² lopsided.
"""

import numpy as np

from mcmcpdf.arrays import Array

_SMALLEST_VARIANCE = 1e-3  # of a residual worth keeping
_SKEWED_POINTS = 8
_LARGEST_SKEW = 0.3
_REACH = 3.0


def expanded_chi2(coordinates: Array, skews: Array) -> Array:
    """χ² from coordinates (l, t, y) in rows, with `skews` a column."""
    t, y = coordinates[1 : 1 + len(skews)], coordinates[1 + len(skews) :]
    return coordinates[0] + (skews * t * t * np.tanh(t / _REACH)).sum(axis=0) + np.einsum("kn,kn->n", y, y)


def half_gradient(coordinates: Array, skews: Array) -> Array:
    """Half the gradient of `expanded_chi2`, which overwrites the coordinates."""
    t = coordinates[1 : 1 + len(skews)]
    squashed = np.tanh(t / _REACH)
    t *= skews * (squashed + t * (1 - squashed * squashed) / (2 * _REACH))
    coordinates[0] = 0.5
    return coordinates


def _principal_residuals(residuals: Array, weights: Array, size: int) -> Array:
    """The residuals along the directions in which they vary, widest last (Halko et al., arXiv:0909.4061)."""
    centred = residuals - np.average(residuals, axis=0, weights=weights**2)
    weighted = centred * weights[:, None]
    rank = min(2 * size + 24, residuals.shape[1])
    span = np.linalg.qr((np.random.default_rng(0).standard_normal((rank, len(residuals))) @ weighted).T).Q
    projected = weighted @ span
    variances, directions = np.linalg.eigh(projected.T @ projected / (weights @ weights))
    return centred @ (span @ directions[:, (variances > _SMALLEST_VARIANCE) | (variances == variances[-1])])


def _best_columns(candidates: Array, target: Array, known: Array) -> list[int]:
    """The columns that explain most of what the `known` ones leave, chosen one by one."""
    span = np.linalg.qr(known).Q
    candidates = candidates - span @ (span.T @ candidates)
    overlaps, norms = target @ candidates, np.einsum("ij,ij->j", candidates, candidates)
    floor, chosen, directions = 1e-3 * len(target), [], np.zeros((0, candidates.shape[1]))
    for _ in range(min(_SKEWED_POINTS, candidates.shape[1])):
        best = int(np.argmax(overlaps**2 / (norms + floor)))
        length = np.sqrt(norms[best] + floor)
        direction = (candidates[:, best] @ candidates - directions[:, best] @ directions) / length
        overlaps, norms = overlaps - direction * overlaps[best] / length, np.maximum(norms - direction**2, 0)
        directions = np.vstack([directions, direction])
        chosen.append(best)
    return chosen


def expand(
    chi2: Array, residuals: Array, predictions: Array, weights: Array, size: int
) -> tuple[Array, Array]:
    """The coordinates (n, 1 + t + y) of draws with `size` parameters, and the skews.

    The first coordinate takes whatever the others leave, so the expansion is exact at these draws.
    """
    y = _principal_residuals(residuals, weights, size)
    t = predictions - np.average(predictions, axis=0, weights=weights**2)
    t /= np.sqrt(np.average(t**2, axis=0, weights=weights**2)) + 1e-300
    main = min(size, y.shape[1])
    first, second = np.triu_indices(main)
    known = (
        np.column_stack([y[:, -main:][:, first] * y[:, -main:][:, second], y, np.ones(len(y))])
        * weights[:, None]
    )
    rest = (chi2 - np.vecdot(y, y)) * weights
    cubes = t * t * np.tanh(t / _REACH) * weights[:, None]
    chosen = _best_columns(cubes, rest, known)
    design = np.hstack([cubes[:, chosen], known])
    fitted = np.linalg.solve(design.T @ design + 1e-6 * len(y) * np.eye(design.shape[1]), design.T @ rest)
    skews = np.clip(fitted[: len(chosen), None], -_LARGEST_SKEW, _LARGEST_SKEW)
    correction = np.zeros((main, main))
    correction[first, second] = fitted[len(chosen) :][: len(first)]
    curvatures, axes = np.linalg.eigh(np.eye(main) + (correction + correction.T) / 2)
    y[:, -main:] = y[:, -main:] @ (axes * np.sqrt(np.clip(curvatures, 0.25, 4)))
    coordinates = np.column_stack([np.zeros(len(y)), t[:, chosen], y])
    coordinates[:, 0] = chi2 - expanded_chi2(coordinates.T, skews)
    return coordinates, skews
