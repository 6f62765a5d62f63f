"""From weighted draws to draws of equal weight."""

import numpy as np

from mcmcpdf.arrays import Array


def systematic_resample(weights: Array, count: int, offset: float = 0.5) -> Array:
    """The indices of `count` draws, in which each appears in proportion to its weight, to within one.

    The weights are laid end to end, and `count` equally spaced points pick from them (Kitagawa, J. Comput.
    Graph. Stat. 5 (1996) 1). With a uniform random `offset` in [0, 1), averages are unbiased.
    """
    edges = np.cumsum(weights)
    picked = np.searchsorted(edges, edges[-1] * (np.arange(count) + offset) / count, side="right")
    return np.minimum(picked, np.flatnonzero(weights)[-1])  # Rounding can put the last point on the end.
