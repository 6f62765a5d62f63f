"""The Hessian method: eigenvectors, steps along them, and the errors that follow.

Pumplin et al., arXiv:hep-ph/0101032; Martin, Stirling, Thorne and Watt, arXiv:0901.0002, section 6.
"""

from collections.abc import Callable

import numpy as np

from mcmcpdf.arrays import Array

_SCAN = 0.6 * 1.5 ** np.arange(18)  # in units of the direction
_BISECTIONS = 10
_BOUND_ROUNDS = 10
_DIFFERENCE_STEP = 1e-4  # relative to each parameter's size


def covariance_at(chi2: Callable[[Array], tuple[Array, Array]], minimum: Array) -> Array | None:
    """2 (∂²χ²)⁻¹ from differences of the gradient; None if a curvature is not positive.

    χ² is infinite beyond a bound. Where it has a slope g at one, 2g/t is added to the curvature, so that the
    error t is the distance inwards at which Δχ² = g t + t²/σ² reaches 1.
    """
    sizes = _DIFFERENCE_STEP * (np.abs(minimum) + 0.1)
    steps = np.vstack([np.diag(sizes), -np.diag(sizes)])
    values, gradients = chi2(minimum + steps)
    inwards, slopes = np.subtract(*np.split(1.0 * np.isfinite(values), 2)), np.zeros(len(minimum))
    if inwards.any():
        slopes = (inwards * sizes * chi2(minimum[None])[1][0]).clip(min=0)
        values, gradients = chi2(minimum + 1.01 * inwards * sizes + steps)
    if not np.isfinite(values).all():
        return None
    scaled = np.subtract(*np.split(gradients, 2)) * sizes / 2
    scaled, added = (scaled + scaled.T) / 2, 2 * slopes**2
    for _ in range(_BOUND_ROUNDS if slopes.any() else 1):
        curvatures, directions = np.linalg.eigh(scaled + np.diag(added))
        if not curvatures[0] > 0:
            return None
        covariance = 2 * directions / curvatures @ directions.T
        added = 2 * slopes / np.sqrt(np.diag(covariance))
    return covariance * np.outer(sizes, sizes)


def within_one_sigma(point: Array, minimum: Array, covariance: Array) -> bool:
    """Whether Δχ² is below 1 at `point`, in the quadratic approximation."""
    # A flat direction can make the covariance singular to rounding.
    regular = covariance + np.diag(1e-12 * np.diag(covariance) + 1e-300)
    return bool((point - minimum) @ np.linalg.solve(regular, point - minimum) <= 1)


def eigenvectors(covariance: Array) -> Array:
    """Rows of unit Δχ² in the quadratic approximation, widest first, for the covariance 2 (∂²χ²)⁻¹.

    They diagonalise the correlation matrix, so they do not depend on the parameters' units.
    """
    errors = np.sqrt(np.diag(covariance))
    variances, vectors = np.linalg.eigh(covariance / np.outer(errors, errors))
    return (vectors * np.sqrt(variances.clip(min=1e-14))).T[::-1] * errors


def reach(allowed: Callable[[Array], Array], centre: Array, directions: Array) -> Array:
    """How many times each direction (n, d) can be added to `centre` before a point is first not `allowed`."""
    inside, outside = np.zeros(len(directions)), np.full(len(directions), _SCAN[-1])
    rows = np.arange(len(directions))
    for length in _SCAN:
        good = allowed(centre + length * directions[rows])
        inside[rows[good]], outside[rows[~good]] = length, length
        if not len(rows := rows[good]):
            break
    for _ in range(_BISECTIONS):
        middle = (inside + outside) / 2
        good = allowed(centre + middle[:, None] * directions)
        inside, outside = np.where(good, middle, inside), np.where(good, outside, middle)
    return inside


def asymmetric_errors(offsets: Array) -> tuple[Array, Array]:
    """The errors downwards and upwards, from a quantity's changes (2, eigenvectors, ...) on both sides."""
    down, up = (np.linalg.norm((sign * offsets).max(axis=0).clip(min=0), axis=0) for sign in (-1, 1))
    return down, up


def chi2_limits(at_minimum: Array, points: Array, level: float) -> Array:
    """The χ² up to which each data set is still described at this confidence level.

    It is the quantile of the χ² distribution, rescaled so that the set's own best value is the median.
    """
    from scipy.special import chdtri

    return at_minimum * chdtri(points, 1 - level) / chdtri(points, 0.5)
