"""The Hessian method: eigenvectors, steps along them, and the errors that follow.

Pumplin et al., arXiv:hep-ph/0101032; Martin, Stirling, Thorne and Watt, arXiv:0901.0002, section 6.
"""

from collections.abc import Callable

import numpy as np

from mcmcpdf.arrays import Array

_SCAN = 0.6 * 1.5 ** np.arange(18)  # in units of the direction
_BISECTIONS = 10


def eigenvectors(covariance: Array) -> Array:
    """Rows of unit Δχ² in the quadratic approximation, widest first, for the covariance 2 (∂²χ²)⁻¹.

    They diagonalise the correlation matrix, so they do not depend on the parameters' units.
    """
    errors = np.sqrt(np.diag(covariance))
    variances, vectors = np.linalg.eigh(covariance / np.outer(errors, errors))
    return (vectors * np.sqrt(variances)).T[::-1] * errors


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
