"""The knots of exported grids, spaced so that LHAPDF's cubic interpolation is good to 1e-3 up to x = 0.7."""

import math
from itertools import pairwise

import numpy as np

from mcmcpdf.arrays import Array

X_MIN = 1e-7
Q_MAX = 1e4  # GeV

_X_KNOTS = 150
_Q_STEP = 0.055  # in ln ln(Q / Λ), which evolution follows nearly evenly
_LAMBDA = 0.2
_FEWEST_Q_KNOTS = 4  # with fewer, LHAPDF interpolates linearly


def x_knots() -> Array:
    """Even in ln x at small x and closer at large x, where PDFs fall like a high power of 1 - x."""
    x = np.geomspace(X_MIN, 1, 20_000)
    position = np.log(x) + 12 * np.sqrt(x) + 12 * x**2
    knots = np.interp(np.linspace(position[0], position[-1], _X_KNOTS), position, x)
    return _rounded(knots)


def q_knots(lowest: float, thresholds: Array) -> list[Array]:
    """The scales of each subgrid. Neighbouring subgrids share the threshold between them."""
    edges = [lowest, *(mass for mass in thresholds if lowest * (1 + 1e-6) < mass < Q_MAX * (1 - 1e-6)), Q_MAX]
    subgrids = []
    for low, high in pairwise(edges):
        start, end = np.log(np.log(np.array([low, high]) / min(_LAMBDA, lowest / 2)))
        even = np.linspace(0, 1, max(_FEWEST_Q_KNOTS, math.ceil((end - start) / _Q_STEP) + 1))
        # LHAPDF's slopes are one-sided at the ends, and a heavy quark starts from zero there.
        fractions = np.sort(np.concatenate([even, even[1] * np.array([0.05, 0.2, 0.5]), [1 - even[1] / 3]]))
        knots = min(_LAMBDA, lowest / 2) * np.exp(np.exp(start + (end - start) * fractions))
        subgrids.append(np.concatenate([[low], knots[1:-1], [high]]))
    return subgrids


def _rounded(values: Array) -> Array:
    return np.array([float(f"{value:.6g}") for value in values])
