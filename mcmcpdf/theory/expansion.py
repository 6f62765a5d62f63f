"""Interpolate operators between nodes in α_s and the masses, adding nodes until the next ones change little."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.theory.operator import Operator
from mcmcpdf.theory.variation import NODES, Variation, leading_directions, newton_basis

# A term is refined while it moves the predictions by more than this many errors, added in quadrature.
_TOLERANCE = 0.03

Degrees = tuple[int, ...]


def envelope(x: Array) -> Array:
    """The size that x f can be expected to have, whatever its flavour."""
    return x**-0.15 * (1 - x) ** 3


def _typical_input(x: Array) -> Array:
    """A proton of roughly the right shape."""
    sea = 0.15 * x**-0.15 * (1 - x) ** 5
    valence = x**0.7 * (1 - x) ** 3
    return np.concatenate([2 * (1 - x) ** 5, 4.4 * valence, 2.6 * valence * (1 - x), sea, sea, sea / 2])[None]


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
    """`build` gives the operator at given parameters, and `errors` what the rows' errors are at given values."""
    names = tuple(bounds)
    lower, upper = np.array(list(bounds.values())).T

    def at_node(degrees: Degrees) -> dict[str, float]:
        return dict(
            zip(names, (lower + (upper - lower) * (1 + NODES[list(degrees)]) / 2).tolist(), strict=True)
        )

    done = [(0,) * len(names)]
    # Built here, so that tables are in the cache before other ranks need them.
    centre = build(at_node(done[0]))
    typical, no_theory = _typical_input(centre.x), np.empty((1, 0))
    sizes = np.tile(envelope(centre.x), typical.size // len(centre.x))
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
            directions = leading_directions(surplus / linear_scale * sizes)
            factors.append((directions * linear_scale, directions.T @ (surplus / linear_scale)))
            corrections.append(operator.rows(typical, no_theory)[0][0] - basis @ corrections)
            blocks.extend(operator.bilinear)
            done.append(degrees)
            if np.linalg.norm(corrections[-1] / scale) > _TOLERANCE:
                large.add(degrees)
    lefts, rights = zip(*factors, strict=True)
    term = np.repeat(np.arange(len(done)), [len(right) for right in rights])
    variation = Variation(
        names, lower, upper, np.array(done), term, np.hstack(lefts), np.vstack(rights), np.diag(1 / sizes)
    )
    return replace(centre, bilinear=tuple(blocks), variation=variation)
