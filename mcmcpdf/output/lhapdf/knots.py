"""The knots of exported grids, spaced so that LHAPDF's cubic interpolation is good to 1e-3 up to x = 0.7."""

import math
from itertools import pairwise

import numpy as np

from mcmcpdf.arrays import Array

X_MIN = 1e-7
Q_MAX = 1e4  # GeV

_X_KNOTS = 150
_LAMBDA = 0.3  # GeV
_FEWEST_Q_KNOTS = 4  # with fewer, LHAPDF interpolates linearly


def x_knots() -> Array:
    """Even in ln x at small x and closer at large x, where PDFs fall like a high power of 1 - x."""
    x = np.geomspace(X_MIN, 1, 20_000)
    position = np.log(x) + np.sqrt(np.log(x / X_MIN)) / 2 + 12 * np.sqrt(x) + 12 * x**2
    knots = np.interp(np.linspace(position[0], position[-1], _X_KNOTS), position, x)
    return np.array([float(f"{knot:.6g}") for knot in knots])


def q_knots(lowest: float, thresholds: Array) -> list[Array]:
    """The scales of each subgrid. Neighbouring subgrids share the threshold between them."""
    edges = [lowest, *(mass for mass in thresholds if lowest * (1 + 1e-6) < mass < Q_MAX * (1 - 1e-6)), Q_MAX]
    return [_subgrid(low, high) for low, high in pairwise(edges)]


def _subgrid(low: float, high: float) -> Array:
    """Knots close up smoothly at both ends, where LHAPDF's slopes are one-sided and heavy quarks start."""
    logarithm = np.log(high / low) * (1 - np.cos(np.linspace(0, np.pi, 2000))) / 2
    time = np.log1p(logarithm / math.log(1 + low / _LAMBDA))  # evolution is nearly even in ln ln(Q / Λ)
    position = 8 * time + 22 * np.sqrt(time) - 3 * np.sqrt(time[-1] - time) + logarithm / 2
    count = max(_FEWEST_Q_KNOTS, math.ceil(position[-1] - position[0]))
    inner = np.interp(np.linspace(position[0], position[-1], count)[1:-1], position, logarithm)
    return np.concatenate([[low], low * np.exp(inner), [high]])
