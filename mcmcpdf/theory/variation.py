"""How an operator depends on α_s and the masses: a sparse polynomial whose matrices have low rank.

The polynomial is in Newton's form on nested Chebyshev nodes (Chkifa, Cohen and Schwab, Found. Comput. Math. 14,
601), so that each term corrects the earlier ones at one more node.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.records import record

# Chebyshev extrema, in an order that keeps every leading subset well spread.
NODES = np.cos(np.pi * np.array([8, 0, 16, 4, 12, 2, 14, 10, 6, 1, 15, 9, 7, 13, 3, 5, 11]) / 16)
_NORMS = np.array([np.prod(node - NODES[:degree]) for degree, node in enumerate(NODES)])

# Singular values are in units of the points' errors, for inputs of a typical size.
_SMALLEST_SINGULAR_VALUE = 2e-3
# Room for finite differences at a bound, as a share of half the range.
_MARGIN = 1e-3


def newton_basis(degrees: Array, position: Array) -> tuple[Array, Array]:
    """The terms (n, K) with `degrees` (K, p) at `position` (n, p) in [-1, 1], and their slopes (p, n, K)."""
    values = np.ones((*position.shape, degrees.max() + 1))
    slopes = np.zeros_like(values)
    for degree in range(degrees.max()):
        distance = position - NODES[degree]
        values[..., degree + 1] = values[..., degree] * distance
        slopes[..., degree + 1] = slopes[..., degree] * distance + values[..., degree]
    axes = np.arange(degrees.shape[1])
    values, slopes = values[:, axes, degrees], slopes[:, axes, degrees]
    norms = _NORMS[degrees].prod(axis=1)
    gradient = [np.where(axes == axis, slopes, values).prod(axis=2) for axis in axes]
    return values.prod(axis=2) / norms, np.array(gradient) / norms


def leading_directions(matrix: Array) -> Array:
    """The left singular vectors that matter."""
    if len(matrix) > matrix.shape[1]:
        left = matrix @ leading_directions(matrix.T)
        return left / np.linalg.norm(left, axis=0)
    squares, vectors = np.linalg.eigh(matrix @ matrix.T)
    return vectors[:, squares > _SMALLEST_SINGULAR_VALUE**2]


@record
class Variation:
    """The change of the linear rows from the middle of the ranges: Σₖ basisₖ(parameters) leftₖ rightₖ."""

    names: tuple[str, ...]
    lower: Array
    upper: Array
    degrees: Array  # (K, parameters); the first term is the constant, which has no factors here
    term: Array  # (rank,): the term that each factor belongs to, in increasing order
    left: Array  # (rows, rank): orthonormal within a term, in units of the rows' errors
    right: Array  # (rank, F)
    metric: Array  # takes inputs to units of their typical size

    def basis(self, theory: Array) -> tuple[Array, Array]:
        half = (self.upper - self.lower) / 2
        position = (theory - self.lower) / half - 1
        values, slopes = newton_basis(
            self.degrees, np.where(np.abs(position) <= 1 + _MARGIN, position, np.nan)
        )
        return values, slopes / half[:, None, None]

    @cached_property
    def _from_nodes(self) -> Array:
        return np.linalg.inv(newton_basis(self.degrees, NODES[self.degrees])[0])

    def node_weights(self, theory: Array) -> tuple[Array, Array]:
        """Like `basis`, for interpolating between values at the K nodes."""
        values, slopes = self.basis(theory)
        return values @ self._from_nodes, slopes @ self._from_nodes

    def apply(self, values: Array, theory: Array) -> tuple[Array, Callable[[Array], tuple[Array, Array]]]:
        basis, slopes = self.basis(theory)
        shares = basis[:, self.term]
        inner = values @ self.right.T
        change = (inner * shares) @ self.left.T
        change[np.isnan(basis).any(axis=1)] = np.nan

        def pull_back(weights: Array) -> tuple[Array, Array]:
            outer = weights @ self.left
            on_terms = (outer * inner) @ np.eye(len(self.degrees))[self.term]
            return (outer * shares) @ self.right, np.vecdot(slopes, on_terms).T

        return change, pull_back

    def project(self, matrix: Array) -> "Variation":
        """The variation on fewer inputs, where its ranks are lower."""
        metric = np.linalg.qr(self.metric @ matrix, mode="r")
        right, typical_inputs = self.right @ matrix, np.linalg.pinv(metric)
        terms, lefts, rights = [self.term[:0]], [self.left[:, :0]], [right[:0]]
        for term in np.unique(self.term):
            own = self.term == term
            kept = leading_directions(right[own] @ typical_inputs)
            terms.append(np.full(kept.shape[1], term))
            lefts.append(self.left[:, own] @ kept)
            rights.append(kept.T @ right[own])
        return replace(
            self, term=np.concatenate(terms), left=np.hstack(lefts), right=np.vstack(rights), metric=metric
        )
