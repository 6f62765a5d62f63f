"""The Hessian method: eigenvectors, steps along them, and the errors that follow.

Pumplin et al., arXiv:hep-ph/0101032; Martin, Stirling, Thorne and Watt, arXiv:0901.0002, section 6.
"""

from collections.abc import Callable

import numpy as np

from mcmcpdf.arrays import Array

_SCAN = 0.6 * 1.5 ** np.arange(18)  # in units of the direction
_BISECTIONS = 10
_DIFFERENCE_STEP = 1e-4  # relative to each parameter's size


def covariance_at(chi2: Callable[[Array], tuple[Array, Array]], minimum: Array) -> Array | None:
    """2 (∂²χ²)⁻¹ from differences of the gradient; None at a bound, or if a curvature is not positive."""
    sizes = _DIFFERENCE_STEP * (np.abs(minimum) + 0.1)
    values, gradients = chi2(minimum + np.vstack([np.diag(sizes), -np.diag(sizes)]))
    scaled = np.subtract(*np.split(gradients, 2)) * sizes / 2
    scaled = (scaled + scaled.T) / 2
    if not (np.isfinite(values).all() and np.linalg.eigvalsh(scaled)[0] > 0):
        return None
    return 2 * np.linalg.inv(scaled) * np.outer(sizes, sizes)


def within_one_sigma(point: Array, minimum: Array, covariance: Array) -> bool:
    """Whether Δχ² is below 1 at `point`, in the quadratic approximation."""
    return bool((point - minimum) @ np.linalg.solve(covariance, point - minimum) <= 1)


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
