"""The knots of exported grids, spaced so that LHAPDF's cubic interpolation is good to 1e-3 up to x = 0.7."""

import math
from itertools import pairwise

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.studies.checks.lost_momentum import EXPORTED_X_MIN

X_MIN = EXPORTED_X_MIN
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
    """Each subgrid's scales (members, knots), for thresholds (members, quarks) with the same `splits`.

    Neighbouring subgrids share the threshold between them. A knot is a smooth function of the thresholds.
    """
    inner = thresholds[:, splits(lowest, thresholds[0])]
    edges = np.pad(inner, ((0, 0), (1, 1)), constant_values=((0, 0), (lowest, Q_MAX)))
    knots = []
    for low, high in pairwise(edges.T):
        widest = np.argmax(high / low)
        inside = low[:, None] * (high / low)[:, None] ** _fractions(low[widest], high[widest])
        knots.append(np.column_stack([low, inside, high]))
    return knots


def splits(lowest: float, thresholds: Array) -> Array:
    """Which thresholds start a subgrid."""
    return (lowest * (1 + 1e-6) < thresholds) & (thresholds < Q_MAX * (1 - 1e-6))


def _fractions(low: float, high: float) -> Array:
    """The inner knots in ln Q. They close up at the ends, where slopes are one-sided and quarks start."""
    logarithm = np.log(high / low) * (1 - np.cos(np.linspace(0, np.pi, 2000))) / 2
    time = np.log1p(logarithm / math.log(1 + low / _LAMBDA))  # evolution is nearly even in ln ln(Q / Λ)
    position = 8 * time + 22 * np.sqrt(time) - 3 * np.sqrt(time[-1] - time) + logarithm / 2
    count = max(_FEWEST_Q_KNOTS, math.ceil(position[-1] - position[0]))
    inner = np.interp(np.linspace(position[0], position[-1], count)[1:-1], position, logarithm)
    return inner / logarithm[-1]
