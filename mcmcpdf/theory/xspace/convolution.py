"""Mellin convolutions as matrices on the grid: x (C ⊗ f)(x) = ∫ dz C(z) (x/z) f(x/z)."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.theory.xspace.grid import Grid

_GAUSS_POINTS = 40
# Integrating in (-ln z)^(1/4) tames the powers of ln(1 - z).
_POWER = 4


class Fraction(NamedTuple):
    """A momentum fraction with its complement and logarithms, each accurate up to z = 1."""

    z: Array
    complement: Array  # 1 - z
    log: Array  # ln z
    log_complement: Array  # ln(1 - z)

    @classmethod
    def from_log(cls, log: Array) -> "Fraction":
        """From ln z."""
        complement = -np.expm1(log)
        return cls(np.exp(log), complement, log, np.log(complement))


class Kernel(NamedTuple):
    """The distribution regular(z) + [singular(z)]₊ + delta δ(1 - z), sampled at a quadrature's fractions."""

    regular: Array | float = 0.0
    singular: Array | float = 0.0
    delta: Array | float = 0.0


def gauss_legendre(count: int) -> tuple[Array, Array]:
    """Points and weights on (0, 1)."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2


class Quadrature:
    """Convolutions at the points `x` < 1, with one Gauss rule for each piece of the grid above each point.

    Kernels are sampled at `fraction`, of shape (rules, Gauss points); `owner` is each rule's index in `x`.
    """

    def __init__(self, grid: Grid, x: Array) -> None:
        y = -np.log(x)
        points, weights = gauss_legendre(_GAUSS_POINTS)
        self._at_x = grid.interpolation(x)
        self._pieces = []
        owners, logs, measures = [], [], []
        first = 0
        for piece, (lower, upper) in enumerate(zip(grid.edges, grid.edges[1:], strict=False)):
            rows = np.flatnonzero(y > lower * (1 + 1e-12))
            # A point within rounding of an edge counts as on it.
            beyond = np.where(y[rows] > upper * (1 + 1e-12), y[rows] - upper, 0)
            start = beyond[:, None] ** (1 / _POWER)
            width = (y[rows, None] - lower) ** (1 / _POWER) - start
            root = start + width * points
            log = -(root**_POWER)
            columns, basis = grid.piece_basis(piece, y[rows, None] + log)
            self._pieces.append((slice(first, first + len(rows)), rows, columns, basis))
            first += len(rows)
            owners.append(rows)
            logs.append(log)
            measures.append(np.exp(log) * _POWER * root ** (_POWER - 1) * width * weights)
        # The range z < x, where only the subtraction of a plus distribution is left.
        span = np.log(-np.expm1(-y))[:, None]
        owners.append(np.arange(len(x)))
        logs.append(np.log(-np.expm1(span * points)))
        measures.append(-span * np.exp(span * points) * weights)
        self.owner = np.concatenate(owners)
        self.fraction = Fraction.from_log(np.concatenate(logs))
        self._measure = np.concatenate(measures)

    def matrix(self, kernel: Kernel) -> Array:
        """The matrix (len(x), nodes) from node values of x f to the convolution."""
        subtraction = np.bincount(self.owner, (self._measure * kernel.singular).sum(axis=1))
        matrix = (kernel.delta - subtraction)[:, None] * self._at_x
        weighted = self._measure * (kernel.regular + kernel.singular)
        for rules, rows, columns, basis in self._pieces:
            matrix[rows, columns] += (weighted[rules, None, :] @ basis)[:, 0]
        return matrix


@lru_cache(maxsize=2)
def node_quadrature(grid: Grid) -> Quadrature:
    """Convolutions at the grid's own nodes: square matrices."""
    return Quadrature(grid, grid.x)
