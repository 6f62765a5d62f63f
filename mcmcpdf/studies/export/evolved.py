"""The members of a set at its knots. Many values of α_s and the masses are interpolated between a few."""

import math
from itertools import product

import numpy as np

from mcmcpdf import theory
from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.errors import InputError
from mcmcpdf.output.lhapdf.files import Subgrid
from mcmcpdf.studies.export.knots import X_MIN, q_knots, splits, x_knots
from mcmcpdf.theory.operator.variation import NODES, newton_basis

# The polynomial's degree grows by this much for each unit of relative spread. It is then good to 1e-4.
_DEGREES_FOR_ALPHA_S, _DEGREES_FOR_A_MASS = 15, 4


def flavours_of(card: Card) -> list[int]:
    quarks = card.theory.fixed_flavours or (5 if card.theory.m_top is None else 6)
    return [*range(-quarks, 0), *range(1, quarks + 1), 21]


def scales(card: Card, settings: Array) -> tuple[list[Array], list[int]]:
    """Each subgrid's knots in Q (rows of `settings`, knots), and its number of active flavours."""
    masses = theory.thresholds(card, settings)
    knots = q_knots(math.sqrt(card.theory.q0_squared), masses)
    return knots, [(card.theory.fixed_flavours or 3) + int(np.sum(masses[0] < q[0, 1])) for q in knots]


def _nodes(card: Card, settings: Array) -> tuple[Array, Array]:
    """The settings (nodes, parameters) at which to evolve, and their weights (members, nodes)."""
    distinct, index = np.unique(settings, axis=0, return_inverse=True)
    low, high = settings.min(axis=0), settings.max(axis=0)
    is_coupling = [name == card.theory.alpha_s for name in theory.theory_parameters(card)]
    growth = np.where(is_coupling, _DEGREES_FOR_ALPHA_S, _DEGREES_FOR_A_MASS) * (high / low - 1)
    highest = np.minimum(3 + np.floor(growth), len(NODES) - 1).astype(int)
    degrees = np.array([each for each in product(*map(range, highest + 1)) if sum(each / highest) <= 1.001])
    if len(distinct) <= len(degrees):
        return distinct, np.eye(len(distinct))[index.ravel()]
    middle, half = (high + low) / 2, (high - low) / 2 + 1e-300
    at_nodes, at_members = (
        newton_basis(degrees, each)[0] for each in (NODES[degrees], (settings - middle) / half)
    )
    return middle + half * NODES[degrees], at_members @ np.linalg.inv(at_nodes)


def _evolve_alike(card: Card, inputs: Array, settings: Array) -> list[list[Subgrid]]:
    x, flavours = x_knots(), flavours_of(card)
    nodes, weights = _nodes(card, settings)
    knots, numbers = scales(card, np.vstack([settings, nodes]))
    sizes = [q.shape[1] for q in knots]
    values = np.zeros((len(inputs), sum(sizes), len(flavours), len(x)))
    for node, q, shares in zip(nodes, np.hstack(knots)[len(inputs) :], weights.T, strict=True):
        rows = slice(None) if shares.all() else shares != 0
        weighted = (shares[:, None] * inputs)[rows]
        values[rows] += theory.evolve(card, weighted, node, flavours, x, q**2, np.repeat(numbers, sizes))
    if not -1e90 < values.min() <= values.max() < 1e90:
        raise InputError(f"the PDFs of some members overflow at x ≥ {X_MIN:g}: bound their parameters")
    tables = np.split(values.transpose(0, 3, 1, 2), np.cumsum(sizes)[:-1], axis=2)
    return [
        [Subgrid(x, q[row], flavours, table[row]) for q, table in zip(knots, tables, strict=True)]
        for row in range(len(inputs))
    ]


def evolved(card: Card, inputs: Array, settings: Array) -> dict[int, list[Subgrid]]:
    """By row, the subgrids for the input PDFs (members, F) and their α_s and masses (members, parameters)."""
    layouts = splits(math.sqrt(card.theory.q0_squared), theory.thresholds(card, settings)).sum(axis=1)
    found: dict[int, list[Subgrid]] = {}
    for layout in np.unique(layouts):
        rows = np.flatnonzero(layouts == layout)
        found |= zip(rows.tolist(), _evolve_alike(card, inputs[rows], settings[rows]), strict=True)
    return found
