"""Random points on the one-sigma contour, and how far their envelope falls short (Forte, PDF4LHC 2009)."""

import numpy as np
from numpy.typing import ArrayLike

from mcmcpdf.arrays import Array


def unit_vectors(count: int, dimension: int, generator: np.random.Generator) -> Array:
    """Uniform on the sphere. Times the eigenvectors, they lie on the contour."""
    normal = generator.standard_normal((count, dimension))
    return normal / np.linalg.norm(normal, axis=1, keepdims=True)


def shortfall_probability(factor: ArrayLike, dimension: int, count: int) -> Array:
    """The probability that one side of the envelope of `count` points stays within σ / R, for R ≥ 1.

    It is [1 - ½ I(1 - 1/R²; (d - 1)/2, ½)]ⁿ, where ½ I is the share of the sphere in the cap cos θ > 1/R.
    """
    from scipy.special import betainc

    sine2 = 1 - 1 / np.asarray(factor, dtype=float) ** 2
    cap = betainc((dimension - 1) / 2, 0.5, sine2) / 2 if dimension > 1 else np.full_like(sine2, 0.5)
    return np.exp(count * np.log1p(-cap))


def median_shortfall(dimension: int, count: int) -> float:
    """The factor R at which `shortfall_probability` is one half."""
    from scipy.special import betaincinv

    if dimension == 1:
        return 1.0
    cosine2 = betaincinv(0.5, (dimension - 1) / 2, 2 * 0.5 ** (1 / count) - 1)
    return float(cosine2**-0.5) if cosine2 else np.inf


def simulated_reach(dimension: int, count: int, trials: int, generator: np.random.Generator) -> Array:
    """The upper side of the envelope of `count` points, in units of σ, in each of many trials."""
    return np.array([unit_vectors(count, dimension, generator)[:, 0].max() for _ in range(trials)])
