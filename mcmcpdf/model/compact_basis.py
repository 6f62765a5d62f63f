"""A compact input basis: a few of the evolution's nodes, from which all the others follow.

Discrete empirical interpolation with pivoted QR (Drmač and Gugercin, arXiv:1505.00370).
"""

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.flavours import input_flavours

_SMALLEST_WEIGHT = 1e-9


def power_laws(x: Array, flavours: tuple[str, ...]) -> list[Array]:
    """For each flavour, x^B (1-x)^C (nodes, examples) over the exponents that PDFs' terms have."""
    falls = np.geomspace(0.5, 30, 14)[:, None, None]
    rises = [
        np.linspace(0.2 if row.is_valence else -0.8, 3.5, 18)[:, None] for row in input_flavours(flavours)
    ]
    return [(x**rise * (1 - x) ** falls).reshape(-1, len(x)).T for rise in rises]


def _pivots(modes: Array) -> Array:
    """The rows that pivoted QR would choose. SciPy's takes longer to import than this takes to run."""
    modes = modes.copy()
    chosen = []
    for _ in range(modes.shape[1]):
        chosen.append(np.argmax(np.vecdot(modes, modes)))
        pivot = modes[chosen[-1]]
        modes -= np.outer(modes @ pivot / (pivot @ pivot), pivot)
    return np.sort(chosen)


def compress(examples: list[Array], weights: Array, tolerance: float) -> tuple[Array, Array]:
    """Choose nodes from which each flavour's `examples` (nodes, examples) follow to `tolerance`.

    Errors are measured with `weights` (flavours, nodes), relative to each example's own size. Returns the
    chosen indices (flavours, size), and the matrix from their values to those at all nodes.
    """
    weights = weights / np.maximum(weights.max(axis=1, keepdims=True), 1e-300) + _SMALLEST_WEIGHT
    all_modes, size = [], 1
    for functions, weight in zip(examples, weights, strict=True):
        weighted = functions * weight[:, None]
        weighted /= np.maximum(np.linalg.norm(weighted, axis=0), 1e-300)
        modes, singular, mixtures = np.linalg.svd(weighted, full_matrices=False)
        left_over = np.cumsum((singular[:, None] * mixtures)[::-1] ** 2, axis=0).max(axis=1)
        size = max(size, int(np.count_nonzero(left_over > tolerance**2)))
        all_modes.append(modes)
    flavours, nodes = weights.shape
    chosen = np.array([_pivots(modes[:, :size]) for modes in all_modes])
    matrix = np.zeros((flavours, nodes, flavours, size))
    for flavour, (modes, weight, rows) in enumerate(zip(all_modes, weights, chosen, strict=True)):
        interpolation = modes[:, :size] @ np.linalg.inv(modes[rows, :size])
        matrix[flavour, :, flavour] = interpolation * weight[rows] / weight[:, None]
    return chosen, matrix.reshape(flavours * nodes, -1)
