"""Piecewise Chebyshev interpolation of x f in y = ln(1/x) (Diehl, Nagar, Tackmann, arXiv:2112.09703)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcmcpdf.arrays import Array

# Upper edge in y and degree. The pieces shrink towards x = 1, where (1 - x)^C is not a polynomial.
_LARGE_X_PIECES = ((0.0005, 3), (0.004, 5), (0.03, 8), (0.15, 11), (0.6, 13), (2.3, 14))
_SMALL_X_WIDTH = 4.7
_SMALL_X_DEGREE = 13
_LARGEST_X_MIN = 0.03


def lagrange_weights(nodes: Array, points: Array) -> Array:
    """Each node's Lagrange polynomial at `points`, on a new last axis, by the barycentric formula."""
    gaps = nodes[:, None] - nodes + np.eye(len(nodes))
    distances = points[..., None] - nodes
    distances[distances == 0] = 1e-100
    terms = 1 / (gaps.prod(axis=1) * distances)
    return terms / terms.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class Grid:
    """Nodes run from large x to small x. Pieces share their end nodes; x = 1, where x f = 0, is left out."""

    edges: tuple[float, ...]
    degrees: tuple[int, ...]

    @classmethod
    def reaching(cls, x_min: float) -> "Grid":
        """The grid whose last node is `x_min`, or smaller if that is a large x."""
        edges, degrees = zip(*_LARGE_X_PIECES, strict=True)
        y_max = -math.log(min(x_min, _LARGEST_X_MIN))
        count = math.ceil((y_max - edges[-1]) / _SMALL_X_WIDTH)
        small_x = np.linspace(edges[-1], y_max, count + 1)[1:].tolist()
        return cls((0.0, *edges, *small_x), degrees + (_SMALL_X_DEGREE,) * count)

    @cached_property
    def y(self) -> Array:
        """ln(1/x) at the nodes."""
        return np.concatenate([self._piece_nodes(piece)[1:] for piece in range(len(self.degrees))])

    @property
    def x(self) -> Array:
        """The nodes."""
        return np.exp(-self.y)

    @property
    def size(self) -> int:
        """The number of nodes."""
        return sum(self.degrees)

    def _piece_nodes(self, piece: int) -> Array:
        fraction = (1 - np.cos(np.linspace(0, np.pi, self.degrees[piece] + 1))) / 2
        return self.edges[piece] * (1 - fraction) + self.edges[piece + 1] * fraction

    def piece_basis(self, piece: int, y: Array) -> tuple[slice, Array]:
        """The nodes of one piece, and their basis functions at `y` on a new last axis."""
        basis = lagrange_weights(self._piece_nodes(piece), y)
        stop = sum(self.degrees[: piece + 1])
        if piece == 0:
            return slice(0, stop), basis[..., 1:]
        return slice(stop - self.degrees[piece] - 1, stop), basis

    def interpolation(self, x: Array) -> Array:
        """The matrix (len(x), nodes) from node values to values at `x`; zero at x ≥ 1."""
        y = -np.log(x)
        pieces = np.searchsorted(self.edges[1:-1], y)
        matrix = np.zeros((len(y), self.size))
        for piece in range(len(self.degrees)):
            inside = (pieces == piece) & (y > 0)
            columns, basis = self.piece_basis(piece, y[inside])
            matrix[inside, columns] = basis
        return matrix
