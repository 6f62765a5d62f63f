"""A set as a table and an entry of a card, which together read back as the same set."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.data import SetSettings
from mcmcpdf.data.dataset import DataSet, DisProcess, GridProcess, own_prefix
from mcmcpdf.data.formats.commondata_metadata import METADATA
from mcmcpdf.errors import InputError


def write_table(path: Path, data_set: DataSet, settings: SetSettings) -> dict[str, Any]:
    """Write `data_set`, which came from `settings`, and return the card's entry for the table.

    Where factors or a grid's bins go by a point's index, cut points stay, as excluded rows of zeros.
    """
    process = data_set.process
    entry: dict[str, Any] = {"path": str(path)}
    by_point = process.factors if isinstance(process, GridProcess) else _dis_factors(process)
    if by_point is not None and not settings.paths and not settings.grids:
        entry |= {"like": settings.name, "variant": settings.variant}
    elif settings.like:
        entry |= {"like": settings.like, "variant": settings.variant}
    elif isinstance(process, DisProcess):
        entry |= _description(process)
    elif settings.paths[:1] and not (settings.paths[0].is_dir() or settings.paths[0].name == METADATA):
        entry |= settings.model_dump(mode="json", include={"grids", "operation"})
    else:
        raise InputError(
            f"{data_set.name}: only tables and sets of nnpdf-data with their own grids can be written"
        )
    entry |= settings.model_dump(mode="json", include={"k_factors"})

    titles, columns = zip(*_columns(data_set, own_prefix(path.stem)), strict=True)
    table = np.column_stack(columns)
    if by_point is not None:
        table, kept = np.zeros((len(by_point), len(titles))), table
        table[data_set.rows] = kept
        entry["exclude"] = np.setdiff1d(np.arange(len(by_point)), data_set.rows).tolist()
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([titles, *table.tolist()])
    return {key: value for key, value in entry.items() if value}


def _dis_factors(process: DisProcess) -> Array | None:
    return process.massive_nnlo_factors if process.factors is None else process.factors


def _description(process: DisProcess) -> dict[str, Any]:
    """The card's keys for the process."""
    leptons = {1: "nu", -1: "nubar"} if process.neutrino else {1: "e+", -1: "e-", 0: "e+-"}
    return {
        "observable": process.quantity,
        "current": process.current,
        "lepton": leptons[process.lepton_charge],
        "target": dict(zip("ZA", process.nucleus, strict=True)) if process.nucleus else process.target,
        "flavour": process.flavour,
        "polarisation": process.polarisation,
    }


def _columns(data_set: DataSet, prefix: str) -> list[tuple[str, Array]]:
    """Titles and numbers. The set's own sources become the table's own, by its `prefix`."""
    known = {"x": "x", "q2": "Q2", "y": "y"}
    columns = [(known.get(name, f"bin_{name}"), values) for name, values in data_set.kinematics.items()]
    errors = [
        ("stat (abs)", data_set.statistical),
        ("uncor (abs)", data_set.uncorrelated_scaled),
        ("uncor_fixed (abs):add", data_set.uncorrelated_fixed),
    ]
    of_theory, own = set(data_set.theory_sources), own_prefix(data_set.name)
    for source, shifts, scaled in zip(data_set.sources, data_set.correlated.T, data_set.scaled, strict=True):
        name = prefix + source.removeprefix(own) if source.startswith(own) else source
        errors.append(
            (f"corr_{{{name}}} (abs){':add' * (not scaled)}{':theory' * (source in of_theory)}", shifts)
        )
    return [*columns, ("value", data_set.values), *((title, sizes) for title, sizes in errors if sizes.any())]
