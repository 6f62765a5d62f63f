"""Write the members of a set with their metadata."""

import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from mcmcpdf import theory
from mcmcpdf.analysis import ONE_SIGMA
from mcmcpdf.arrays import Array, chunks
from mcmcpdf.card import Card
from mcmcpdf.data.lhapdf.files import info_path, member_path
from mcmcpdf.errors import InputError
from mcmcpdf.output.lhapdf.files import header_text, write_member
from mcmcpdf.studies.export.evolved import evolved, flavours_of, scales
from mcmcpdf.studies.export.knots import Q_MAX, X_MIN, x_knots
from mcmcpdf.studies.members import Members

_TOP_MASS = 172.5  # LHAPDF asks for one even if the top quark is never active
_MEMBERS_AT_ONCE = 104  # about 100 MB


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
    settings = weights @ ensemble.theory_values
    info_path(folder).write_bytes(header_text(_info(members, description) | _coupling(card, settings[0])))
    error_member = "replica" if members.error_type == "replicas" else "error"
    for rows in chunks(len(weights), _MEMBERS_AT_ONCE):
        for row, subgrids in evolved(card, np.asarray(inputs)[rows], settings[rows]).items():
            index = rows.start + row
            header = {"PdfType": error_member if index else "central", "Format": "lhagrid1"}
            own = _coupling(card, settings[index]) if settings.size else {}
            write_member(member_path(folder, index), header | own, subgrids)


def _info(members: Members, description: str) -> dict[str, Any]:
    card = members.ensemble.card
    flavours = flavours_of(card)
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
    knots, couplings = [], []
    for (q,), active in zip(*scales(card, settings[None]), strict=True):
        knots += q.tolist()
        couplings += theory.alpha_s(card, q**2, settings[None], np.full(len(q), active))[0].round(9).tolist()
    entries = {key: values[value] if isinstance(value, str) else value for key, value in named.items()}
    return entries | {"AlphaS_Qs": knots, "AlphaS_Vals": couplings}
