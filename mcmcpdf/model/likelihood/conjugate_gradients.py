"""Preconditioned conjugate gradients (Hestenes and Stiefel, J. Res. NBS 49, 409), for many rows at once."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from mcmcpdf.arrays import Array

Rows: TypeAlias = Array | slice

_TINY = 1e-300


class Solution(NamedTuple):
    """Each row's z = A⁻¹ d, as far as the iteration got."""

    vectors: Array
    products: Array  # dᵀ A⁻¹ d, whose error is of second order in that of z
    unfinished: Array  # the rows that missed the tolerance
    remainders: Array  # d - A z, for those rows


def conjugate_gradients(
    targets: Array,
    times: Callable[[Rows, Array], Array],
    precondition: Callable[[Array], Array],
    tolerance: float,
    rounds: int,
) -> Solution:
    """Solve A z = d for each row d of `targets`, until dᵀ A⁻¹ d is known to `tolerance`.

    Each row has its own positive definite A, which `times(rows, vectors)` applies. `precondition` applies
    one approximate inverse to all rows. A row drops out when it is done, so it never depends on the others.
    """
    vectors, products, numbers = np.zeros(targets.shape), np.zeros(len(targets)), np.arange(len(targets))
    rows: Rows = slice(None)
    remainder, direction = targets, precondition(targets)
    promised = np.vecdot(remainder, direction)  # what is missing, if the approximate inverse were exact
    for _ in range(rounds):
        image = times(rows, direction)
        length = promised / np.maximum(np.vecdot(direction, image), _TINY)
        vectors[rows] += length[:, None] * direction
        products[rows] += length * promised
        remainder = remainder - length[:, None] * image
        step = precondition(remainder)
        left = np.vecdot(remainder, step)
        rate = left / np.maximum(promised, _TINY)
        # `left` is as wrong as the approximate inverse. That shows in a slow rate, or a length unlike 1.
        going = left * (np.sqrt(np.abs(rate)) + np.abs(length - 1)) > tolerance
        direction, promised = step + rate[:, None] * direction, left
        if not going.all():
            products[numbers[~going]] += left[~going]
            rows = numbers = numbers[going]
            remainder, direction, promised = remainder[going], direction[going], promised[going]
        if not len(numbers):
            break
    return Solution(vectors, products, numbers, remainder)
