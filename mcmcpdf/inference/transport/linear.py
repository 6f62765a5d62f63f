"""The layer that integrates out linear coefficients.

Suppose that χ² is about |r|², with residuals r linear in some coefficients c once the other parameters φ are
given: r = r₀(φ) + J(φ)ᵀ c. Under a normal prior with mean μ and precision Λ, c given φ is then normal:

    precision  P = J Jᵀ + Λ = L Lᵀ        mean  m = -P⁻¹ (J r₀ - Λ μ)

The layer sets c = m(φ) + L(φ)⁻ᵀ z. In (φ, z) the density is the marginal density of φ, determinant included,
times a standard normal in z, so the narrow, curved ridges between φ and c are gone. Whatever the linear model
misses stays in the density of (φ, z), where it costs speed and not accuracy.
"""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.transport.layers import Image
from mcmcpdf.records import record

# The relative width of the residual that holds a normalised term's norm at 1. The map and its Jacobian are
# off by about the square of its ratio to the data's precision, and rounding grows as its inverse square.
NORM_WIDTH = 1e-5


class _Conditional(NamedTuple):
    """The normal distribution of c given φ. Chains are on the first axis."""

    design: Array  # (n, 1 + K, M): r₀, and then J
    root: Array  # (n, K, K): L⁻¹
    mean: Array  # (n, K): Lᵀ m


def _with_one(x: Array) -> Array:
    """(φ, 1) as rows (n, d + 1)."""
    return np.vstack([x, np.ones(x.shape[1])]).T


def _inverse_cholesky(matrices: Array) -> Array:
    """L⁻¹ for each L Lᵀ, in place; NaN if it is not positive. NumPy has no batched triangular inverse."""
    from scipy.linalg.lapack import dpotrf, dtrtri

    for matrix in matrices:  # LAPACK sees the transpose.
        if dpotrf(matrix.T, overwrite_a=True)[1] or dtrtri(matrix.T, overwrite_c=True)[1]:
            matrix[:] = np.nan
    return matrices


@record
class LinearCoefficients:
    """r is a sum over terms, each an envelope at some nodes times a function that is linear in c.

    A term's envelope is (a @ φ + a₀) exp(W @ φ + W₀). A term that a sum rule normalises is linear only while
    its norm stays fixed. So the input row of its first coefficient holds ln(amplitude) in place of a z, and
    one of the last residuals ties that coefficient to amplitude × norm = 1.
    """

    rows: Array  # (K,): the coefficients' rows in theta, term by term
    normalised: Array  # their positions in `rows` that hold a logarithm of an amplitude
    rotation: Array  # (K, K): theta[rows] = rotation @ c, so that only first coefficients change the norms
    amplitudes: Array  # (terms, d + 1): a and a₀
    exponents: Array  # (terms, nodes, d + 1): W and W₀
    constants: Array  # (terms, nodes, M): the residuals of a unit envelope at each node, with c = 0
    slopes: Array  # (nodes, K, M): their derivatives, for the nodes of each coefficient's own term
    widths: Array  # (terms,): how many coefficients each has
    offset: Array  # (M, d + 1): the part of r₀ that is linear in φ
    precision: Array  # (K, K): Λ
    pull: Array  # (K,): Λ μ

    @cached_property
    def _pieces(self) -> list[tuple[int, slice, Array]]:
        """Each term that has coefficients, its columns in the flattened design, and its slopes."""
        nodes, _, size = self.slopes.shape
        return [
            (term, slice((1 + first) * size, (1 + end) * size), self.slopes[:, first:end].reshape(nodes, -1))
            for term, (first, end) in enumerate(pairwise([0, *np.cumsum(self.widths)]))
            if end > first
        ]

    @cached_property
    def _lower_half(self) -> Array:
        return np.tri(len(self.rows)) - np.eye(len(self.rows)) / 2

    def _envelopes(self, affine: Array) -> tuple[Array, Array]:
        """The amplitudes (n, terms, 1), and the exponentials (n, terms, nodes)."""
        exponents = affine @ self.exponents.reshape(-1, affine.shape[1]).T
        return (affine @ self.amplitudes.T)[..., None], np.exp(exponents).reshape(
            -1, *self.exponents.shape[:2]
        )

    def _design(self, affine: Array, envelopes: Array) -> Array:
        count, size = len(envelopes), len(self.offset)
        design = np.empty((count, (1 + len(self.rows)) * size))
        design[:, :size] = envelopes.reshape(count, -1) @ self.constants.reshape(-1, size)
        design[:, :size] += affine @ self.offset.T
        for term, columns, slopes in self._pieces:
            np.matmul(envelopes[:, term], slopes, out=design[:, columns])
        return design.reshape(count, -1, size)

    def _conditional(self, affine: Array, envelopes: Array) -> _Conditional:
        design = self._design(affine, envelopes)
        products = design[:, 1:] @ design.mT
        root = _inverse_cholesky(products[..., 1:] + self.precision)
        return _Conditional(design, root, (root @ (self.pull - products[..., 0])[..., None])[..., 0])

    def forward(self, x: Array) -> Image:
        """The pull-back through the Cholesky factor is that of Murray, arXiv:1602.07527."""
        amplitudes, exponentials = self._envelopes(affine := _with_one(x))
        design, root, mean = self._conditional(affine, envelopes := amplitudes * exponentials)
        z = x[self.rows].T.astype(np.float64)
        z[:, self.normalised] = 0
        image = x.copy()
        image[self.rows] = self.rotation @ ((z + mean)[:, None] @ root)[:, 0].T

        def pull_back(gradient: Array) -> Array:
            on_z = root @ (gradient[self.rows].T @ self.rotation)[..., None]
            on_factor = (z[..., None] * self._lower_half + mean[..., None]) * on_z.mT
            on_factor += on_factor.mT + np.eye(len(self.rows))
            on_precision, on_mean = root.mT @ on_factor @ root, root.mT @ on_z
            on_design = np.empty_like(design)  # with the opposite sign
            np.matmul(on_mean.mT, design[:, 1:], out=on_design[:, :1])
            np.matmul(np.concatenate([on_mean, on_precision], axis=2), design, out=on_design[:, 1:])
            on_envelopes = -self._pull_back_design(on_design)
            gradient[self.rows] = on_z[..., 0].T
            gradient[self.rows[self.normalised]] = 0
            on_exponents = (on_envelopes * envelopes).reshape(len(z), -1)
            on_affine = on_exponents @ self.exponents.reshape(-1, len(x) + 1) - on_design[:, 0] @ self.offset
            on_affine += np.vecdot(on_envelopes, exponentials) @ self.amplitudes
            gradient += on_affine[:, :-1].T
            return gradient

        return image, lambda: np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1), pull_back

    def _pull_back_design(self, on_design: Array) -> Array:
        count, _, size = on_design.shape
        on_envelopes = (on_design[:, 0] @ self.constants.reshape(-1, size).T).reshape(
            count, len(self.widths), -1
        )
        for term, columns, slopes in self._pieces:
            on_envelopes[:, term] += on_design.reshape(count, -1)[:, columns] @ slopes.T
        return on_envelopes

    def inverse(self, image: Array) -> Array:
        """NaN where a norm has changed its sign: that is another mode."""
        x, coefficients, held = image.copy(), image[self.rows].T @ self.rotation, self.rows[self.normalised]
        x[self.rows] = 0
        if len(held):
            design = self._design(affine := _with_one(x), np.multiply(*self._envelopes(affine)))[
                ..., -len(held) :
            ]
            residuals = design[:, 0] + (coefficients[:, None] @ design[:, 1:])[:, 0]
            x[held] = -np.log(1 + NORM_WIDTH * residuals.T)
        _, root, mean = self._conditional(affine := _with_one(x), np.multiply(*self._envelopes(affine)))
        z = np.zeros_like(coefficients)
        for row in reversed(range(len(self.rows))):  # Back substitution lets each chain fail on its own.
            known = np.vecdot(root[:, row + 1 :, row], z[:, row + 1 :])
            z[:, row] = (coefficients[:, row] - known) / root[:, row, row]
        free = np.setdiff1d(np.arange(len(self.rows)), self.normalised)
        x[self.rows[free]] = (z - mean).T[free]
        return x
