"""Interpolate operators in α_s and the masses, adding nodes until the next ones change little."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.errors import CardError
from mcmcpdf.theory.operator.operator import Operator
from mcmcpdf.theory.operator.variation import NODES, Variation, newton_basis
from mcmcpdf.theory.typical import smooth_inputs, typical_input

# A term is refined while it moves the predictions by more than this many errors, added in quadrature.
_TOLERANCE = 0.015
# In the same units.
_SMALLEST_SINGULAR_VALUE = 1e-3

Degrees = tuple[int, ...]


def _factorise(scaled: Array, inputs: Array) -> tuple[Array, Array]:
    """Two thin factors whose product is `scaled`, but for what smooth `inputs` hardly excite."""
    response = scaled @ inputs
    squares, vectors = np.linalg.eigh(response.T @ response)
    left = np.linalg.qr(response @ vectors[:, squares > _SMALLEST_SINGULAR_VALUE**2]).Q
    return left, left.T @ scaled


def _successors(done: list[Degrees], large: set[Degrees]) -> list[Degrees]:
    """The new terms all of whose predecessors were large."""

    def neighbours(degrees: Degrees, step: int) -> list[Degrees]:
        moved = np.array(degrees) + step * np.eye(len(degrees), dtype=int)
        return [tuple(row) for row in moved.tolist() if 0 <= min(row) <= max(row) < len(NODES)]

    candidates = {after for degrees in large for after in neighbours(degrees, 1)} - set(done)
    return sorted(degrees for degrees in candidates if large.issuperset(neighbours(degrees, -1)))


def expand(
    build: Callable[[dict[str, float]], Operator],
    bounds: Mapping[str, tuple[float, float]],
    errors: Callable[[Array], Array],
    map: Map,
) -> Operator:
    """`build` gives the operator at given parameters, and `errors` the errors of rows of a given size."""
    names = tuple(bounds)
    lower, upper = np.array(list(bounds.values())).T

    def at_node(degrees: Degrees) -> dict[str, float]:
        return dict(
            zip(names, (lower + (upper - lower) * (1 + NODES[list(degrees)]) / 2).tolist(), strict=True)
        )

    done = [(0,) * len(names)]
    # Built here, so that tables are in the cache before other ranks need them.
    centre = build(at_node(done[0]))
    typical, no_theory = typical_input(centre.x, centre.flavours), np.empty((1, 0))
    inputs = smooth_inputs(centre.x, centre.flavours)
    corrections = [centre.rows(typical, no_theory)[0][0]]
    scale = errors(corrections[0])
    linear_scale = scale[: len(centre.linear), None]
    blocks = list(centre.bilinear)
    factors: list[tuple[Array, Array]] = [(centre.linear[:, :0], centre.linear[:0])]
    large = set(done)
    while pending := _successors(done, large):
        for degrees, operator in zip(pending, map(build, [at_node(node) for node in pending]), strict=True):
            (basis,), _ = newton_basis(np.array(done), NODES[None, list(degrees)])
            surplus = operator.linear - centre.linear
            for share, (left, right) in zip(basis, factors, strict=True):
                if share:
                    surplus -= left @ (share * right)
            left, right = _factorise(surplus / linear_scale, inputs)
            factors.append((left * linear_scale, right))
            corrections.append(operator.rows(typical, no_theory)[0][0] - basis @ corrections)
            blocks.extend(operator.bilinear)
            done.append(degrees)
            if np.linalg.norm(corrections[-1] / scale) > _TOLERANCE:
                large.add(degrees)
                if max(degrees) == len(NODES) - 1:
                    raise CardError(
                        f"parameters.{names[np.argmax(degrees)]}: predictions vary too much between "
                        "min and max to be interpolated; narrow the bounds"
                    )
    lefts, rights = zip(*factors, strict=True)
    term = np.repeat(np.arange(len(done)), [len(right) for right in rights])
    variation = Variation(names, lower, upper, np.array(done), term, np.hstack(lefts), np.vstack(rights))
    return replace(centre, bilinear=tuple(blocks), variation=variation)
