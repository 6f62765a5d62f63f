"""The members of a set at its knots. Many values of α_s and the masses are interpolated between a few."""

import math
from collections.abc import Iterator

import numpy as np

from mcmcpdf import theory
from mcmcpdf.arrays import Array, chunks
from mcmcpdf.card import Card
from mcmcpdf.errors import InputError
from mcmcpdf.studies.export.knots import X_MIN, q_knots, splits, x_knots
from mcmcpdf.studies.export.tables import Subgrid
from mcmcpdf.theory.operator.refinement import Refinement

_MEMBERS_AT_ONCE = 104  # about 100 MB
_FEW = 4  # sets of values, for which it is faster to evolve with each
# Nodes are added as if these values of the PDFs had this relative error. The result is then good to 1e-4.
_PROBED_X = np.geomspace(X_MIN, 0.7, 8)
_PRECISION = 3e-3


def flavours_of(card: Card) -> list[int]:
    """The PDG ids of the partons that are ever active."""
    quarks = card.theory.fixed_flavours or (5 if card.theory.m_top is None else 6)
    return [*range(-quarks, 0), *range(1, quarks + 1), 21]


def scales(card: Card, settings: Array) -> tuple[list[Array], list[int]]:
    """Each subgrid's knots in Q (rows of `settings`, knots), and its number of active flavours."""
    masses = theory.thresholds(card, settings)
    knots = q_knots(math.sqrt(card.theory.q0_squared), masses)
    return knots, [(card.theory.fixed_flavours or 3) + int(np.sum(masses[0] < q[0, 1])) for q in knots]


def _refined(card: Card, inputs: Array, settings: Array) -> Refinement:
    """The nodes that interpolate one member's PDFs, from `inputs` (1, F), over the range of `settings`."""
    ranges = zip(settings.min(axis=0), settings.max(axis=0), strict=True)
    nodes = Refinement(dict(zip(theory.theory_parameters(card), ranges, strict=True)))

    def probe(degrees: tuple[int, ...]) -> Array:
        node = np.array(list(nodes.node(degrees).values()))
        knots, numbers = scales(card, node[None])
        tops = np.array([q[0, -1] for q in knots]) ** 2
        return theory.evolve(card, inputs, node, ["g", "singlet"], _PROBED_X, tops, np.array(numbers)).ravel()

    middle = probe(nodes.done[0])
    nodes.start(middle, _PRECISION * np.sqrt(len(middle)) * (np.abs(middle) + 1e-3))
    while pending := nodes.pending():
        for degrees in pending:
            nodes.add(degrees, probe(degrees))
    return nodes


def evolution_nodes(card: Card, inputs: Array, settings: Array) -> tuple[Array, Array]:
    """The settings (nodes, parameters) at which to evolve, and their weights (members, nodes)."""
    distinct, index = np.unique(settings, axis=0, return_inverse=True)
    if len(distinct) > _FEW and len((nodes := _refined(card, inputs[:1], settings)).done) < len(distinct):
        return np.array([list(nodes.node(each).values()) for each in nodes.done]), nodes.weights(settings)
    return distinct, np.eye(len(distinct))[index.ravel()]


def _evolve_alike(card: Card, inputs: Array, settings: Array) -> Iterator[list[Subgrid]]:
    """For members with the same number of subgrids. A knot in Q moves smoothly with the thresholds."""
    x, flavours = x_knots(), flavours_of(card)
    nodes, weights = evolution_nodes(card, inputs, settings)
    knots, numbers = scales(card, np.vstack([settings, nodes]))
    sizes = [q.shape[1] for q in knots]
    active = np.repeat(numbers, sizes)
    for some in chunks(len(inputs), _MEMBERS_AT_ONCE):
        values = np.zeros((len(inputs[some]), sum(sizes), len(flavours), len(x)))
        for node, q, shares in zip(nodes, np.hstack(knots)[len(inputs) :], weights[some].T, strict=True):
            if shares.any():
                rows = slice(None) if shares.all() else shares != 0
                weighted = (shares[:, None] * inputs[some])[rows]
                values[rows] += theory.evolve(card, weighted, node, flavours, x, q**2, active)
        if not -1e90 < values.min() <= values.max() < 1e90:
            raise InputError(f"the PDFs of some members overflow at x ≥ {X_MIN:g}: bound their parameters")
        for row, member in enumerate(values.transpose(0, 3, 1, 2), some.start):
            tables = np.split(member, np.cumsum(sizes)[:-1], axis=1)
            yield [Subgrid(x, q[row], flavours, table) for q, table in zip(knots, tables, strict=True)]


def evolved(card: Card, inputs: Array, settings: Array) -> Iterator[tuple[int, list[Subgrid]]]:
    """Each row with its subgrids, for input PDFs (members, F) and α_s and masses (members, parameters)."""
    layouts = splits(math.sqrt(card.theory.q0_squared), theory.thresholds(card, settings)).sum(axis=1)
    for layout in np.unique(layouts):
        rows = np.flatnonzero(layouts == layout)
        yield from zip(rows.tolist(), _evolve_alike(card, inputs[rows], settings[rows]), strict=True)
