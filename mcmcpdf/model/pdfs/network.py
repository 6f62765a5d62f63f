"""A small neural network of x with one output for each flavour. Each row of a batch has its own weights."""

from collections.abc import Callable
from itertools import accumulate, pairwise

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.network import Network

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


class NetworkFactor:
    """tanh layers on the inputs x and ln x, and a linear one. All flavours share the nodes `x`."""

    def __init__(self, network: Network, x: Array, dtype: type) -> None:
        self._network = network
        self._inputs: Array = np.array([2 * x - 1, np.log(x) / _LOGARITHM_UNIT + 1, 1 + 0 * x], dtype=dtype)

    def evaluate(self, theta: Array) -> tuple[Array, Callable[[Array], Array]]:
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
