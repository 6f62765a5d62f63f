"""Evolve the members of a set to the grid's knots, and write them with their metadata."""

import math
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mcmcpdf import theory
from mcmcpdf.analysis import ONE_SIGMA
from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.errors import InputError
from mcmcpdf.model.predictor import chunks
from mcmcpdf.output.lhapdf.files import Subgrid, header_text, info_path, member_path, write_member
from mcmcpdf.output.lhapdf.knots import Q_MAX, X_MIN, q_knots, x_knots
from mcmcpdf.output.members import Members
from mcmcpdf.theory.grid import lagrange_weights

_TOP_MASS = 172.5  # LHAPDF asks for one even if the top quark is never active
_MEMBERS_AT_ONCE = 104  # about 100 MB
_NODES_PER_SPREAD = 15  # of α_s, relative: the interpolation is then good to 1e-4


def write_set(members: Members, folder: Path, description: str) -> None:
    """The folder appears only when it is complete."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=folder.parent) as temporary:
            staging = Path(temporary) / folder.name
            staging.mkdir()
            _write_files(members, staging, description)
            staging.rename(folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot write the set: {error.strerror}") from None


def _write_files(members: Members, folder: Path, description: str) -> None:
    """Members are combined at the starting scale, so that each solves DGLAP with its own α_s and masses."""
    ensemble, weights = members.ensemble, members.weights
    card, posterior = ensemble.card, ensemble.posterior
    nodes = theory.input_nodes(x_knots())
    inputs = sum(
        weights[:, rows] @ posterior.node_values(ensemble.theta[rows], nodes)
        for rows in chunks(len(ensemble))
    )
    settings = weights @ posterior.theory_values(ensemble.theta, theory.theory_parameters(card))
    info_path(folder).write_bytes(header_text(_info(members, description) | _coupling(card, settings[0])))
    error_member = "replica" if members.error_type == "replicas" else "error"
    same_knots = set(theory.theory_parameters(card)) <= {card.theory.alpha_s}
    for rows in chunks(len(weights), _MEMBERS_AT_ONCE if same_knots else 1):
        for index, subgrids in enumerate(
            _evolved(card, np.asarray(inputs)[rows], settings[rows]), rows.start
        ):
            header = {"PdfType": error_member if index else "central", "Format": "lhagrid1"}
            own = _coupling(card, settings[index]) if settings.size else {}
            write_member(member_path(folder, index), header | own, subgrids)


def _flavours(card: Card) -> list[int]:
    quarks = card.theory.fixed_flavours or (5 if card.theory.m_top is None else 6)
    return [*range(-quarks, 0), *range(1, quarks + 1), 21]


def _scales(card: Card, settings: Array) -> tuple[list[Array], list[int]]:
    """Each subgrid's knots in Q, and its number of active flavours."""
    masses = theory.thresholds(card, settings[None])[0]
    knots = q_knots(math.sqrt(card.theory.q0_squared), masses)
    return knots, [(card.theory.fixed_flavours or 3) + int(np.sum(masses < q[1])) for q in knots]


def _evolved(card: Card, inputs: Array, settings: Array) -> list[list[Subgrid]]:
    """The subgrids of members that share their masses. Many values of α_s are interpolated between a few."""
    x, flavours = x_knots(), _flavours(card)
    knots, numbers = _scales(card, settings[0])
    sizes = [len(q) for q in knots]
    evolve = partial(
        theory.evolve, flavours=flavours, x=x, q2=np.concatenate(knots) ** 2, active=np.repeat(numbers, sizes)
    )
    if (settings == settings[0]).all():
        values = evolve(card, inputs, settings[0])
    else:
        low, high = settings.min(), settings.max()
        count = 3 + math.ceil(_NODES_PER_SPREAD * (high / low - 1))
        nodes = low + (high - low) * (1 + np.polynomial.chebyshev.chebpts1(count)) / 2
        values = np.zeros((len(inputs), sum(sizes), len(flavours), len(x)))
        for node, shares in zip(nodes, lagrange_weights(nodes, settings[:, 0]).T, strict=True):
            values += evolve(card, shares[:, None] * inputs, np.array([node]))
    if not -1e90 < values.min() <= values.max() < 1e90:
        raise InputError(f"the PDFs of some members overflow at x ≥ {X_MIN:g}: bound their parameters")
    tables = np.split(values.transpose(0, 3, 1, 2), np.cumsum(sizes)[:-1], axis=2)
    return [
        [Subgrid(x, q, flavours, table) for q, table in zip(knots, member, strict=True)]
        for member in zip(*tables, strict=True)
    ]


def _info(members: Members, description: str) -> dict[str, Any]:
    card = members.ensemble.card
    flavours = _flavours(card)
    return {
        "SetDesc": description,
        "Authors": "mcmcpdf",
        "Reference": "unpublished",
        "Format": "lhagrid1",
        "DataVersion": 1,
        "NumMembers": len(members.weights),
        "Particle": 2212,
        "Flavors": flavours,
        "OrderQCD": card.theory.loops - 1,
        "FlavorScheme": "fixed" if card.theory.fixed_flavours else "variable",
        "NumFlavors": len(flavours) // 2,
        "ErrorType": members.error_type,
        "ErrorConfLevel": round(100 * ONE_SIGMA, 6),
        "XMin": X_MIN,
        "XMax": 1.0,
        "QMin": math.sqrt(card.theory.q0_squared),
        "QMax": Q_MAX,
        "MZ": card.theory.electroweak.m_z,
        "MUp": 0.0,
        "MDown": 0.0,
        "MStrange": 0.0,
        "MTop": card.theory.m_top or _TOP_MASS,
        "AlphaS_OrderQCD": card.theory.loops - 1,
        "AlphaS_Type": "ipol",
    }


def _coupling(card: Card, settings: Array) -> dict[str, Any]:
    """The entries that change with α_s and the masses. A repeated Q in the table marks a threshold."""
    values = card.fixed | dict(zip(theory.theory_parameters(card), settings.tolist(), strict=True))
    named = {"MCharm": card.theory.m_charm, "MBottom": card.theory.m_bottom, "AlphaS_MZ": card.theory.alpha_s}
    scales, couplings = [], []
    for q, active in zip(*_scales(card, settings), strict=True):
        scales += q.tolist()
        couplings += theory.alpha_s(card, q**2, settings[None], np.full(len(q), active))[0].round(9).tolist()
    entries = {key: values[value] if isinstance(value, str) else value for key, value in named.items()}
    return entries | {"AlphaS_Qs": scales, "AlphaS_Vals": couplings}
