"""A small neural network of x with one output for each flavour. Each row of a batch has its own weights."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.card.network import Network, NetworkPdfs
from mcmcpdf.model.pdfs.form import PullBack, Shapes
from mcmcpdf.model.pdfs.power_terms import PowerForm, multiplied
from mcmcpdf.model.pdfs.quadrature import FOR_BOUNDED_EXPONENTS, TanhSinh

_LOGARITHM_UNIT = 3.0  # ln x over this is of order 1 where there are data
_OUTPUT_GAIN = 0.2  # keeps a fresh network's integrals, which the sum rules divide by, away from zero


def _matrices(network: Network, theta: Array) -> list[Array]:
    """Views (n, outputs, inputs + 1) into the leading columns of theta (n, d)."""
    edges = pairwise(accumulate((rows * columns for rows, columns in network.layers), initial=0))
    return [
        theta[:, start:stop].reshape(-1, *shape)
        for (start, stop), shape in zip(edges, network.layers, strict=True)
    ]


def fresh_networks(network: Network, count: int, generator: np.random.Generator) -> Array:
    """Random weights (Glorot and Bengio, AISTATS 2010) with outputs near 1, and random exponents."""
    lowest, highest = np.array(list(network.ranges.values())).T
    weights = generator.standard_normal((count, network.weights))
    theta = np.hstack([weights, generator.uniform(lowest, highest, (count, len(lowest)))])
    _, *inner, last = _matrices(network, theta)
    for matrix in (*inner, last):
        matrix *= np.sqrt(2 / sum(matrix.shape[1:]))
    last *= _OUTPUT_GAIN
    last[..., -1] = 1
    return theta


class NetworkForm(PowerForm):
    """Power laws, whose exponents are not trained, times the outputs of a network.

    It has tanh layers on the inputs x and ln x, and a linear one. All flavours must share their nodes.
    """

    is_compressible = False

    def __init__(self, card: Card, names: Sequence[str], x: Array, dtype: type) -> None:
        super().__init__(card, names, x, dtype)
        assert isinstance(card.pdfs, NetworkPdfs)
        self._network, x = card.pdfs.network, x[0]
        terms = [summand.term for summand in card.pdfs.summands]
        # (summands, outputs): which output multiplies each summand, if any does
        self._choice: Array = np.equal.outer(terms, self._network.outputs).astype(dtype)
        self._inputs: Array = np.array([2 * x - 1, np.log(x) / _LOGARITHM_UNIT + 1, 1 + 0 * x], dtype=dtype)

    @classmethod
    def quadrature_rule(cls, card: Card) -> TanhSinh:
        return FOR_BOUNDED_EXPONENTS

    def evaluate(self, theta: Array) -> Shapes:
        outputs, pull_back = self._outputs(theta)
        if len(outputs) == self._summands:
            return multiplied(super().evaluate(theta), outputs, pull_back, powers_vary=False)
        factors = np.tensordot(self._choice, outputs, 1)
        factors[~self._choice.any(axis=1)] = 1

        def pull_back_factors(weights: Array) -> Array:
            return pull_back(np.tensordot(self._choice.T, weights, 1))

        return multiplied(super().evaluate(theta), factors, pull_back_factors, powers_vary=False)

    def _outputs(self, theta: Array) -> tuple[Array, PullBack]:
        """(outputs, nodes, n)."""
        rows = np.ascontiguousarray(theta.T)
        matrices = _matrices(self._network, rows)
        layers = [self._inputs]
        for matrix in matrices[:-1]:
            layer = np.empty((len(rows), matrix.shape[1] + 1, self._inputs.shape[1]), self._inputs.dtype)
            layer[:, -1] = 0
            np.matmul(matrix, layers[-1], out=layer[:, :-1])
            np.tanh(layer, out=layer)
            layer[:, -1] = 1
            layers.append(layer)

        def pull_back(weights: Array) -> Array:
            gradient = np.zeros_like(rows)
            weights = np.ascontiguousarray(weights.transpose(2, 0, 1))
            for depth, on_matrix in reversed(list(enumerate(_matrices(self._network, gradient)))):
                np.matmul(weights, layers[depth].mT, out=on_matrix)
                if depth:
                    weights = matrices[depth].mT @ weights
                    weights *= 1 - layers[depth] ** 2
                    weights = weights[:, :-1]
            return gradient.T

        return np.ascontiguousarray((matrices[-1] @ layers[-1]).transpose(1, 2, 0)), pull_back
