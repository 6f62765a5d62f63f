"""What a commondata set measures. The format says so only by naming convention, so doubt is a refusal."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.data import SetSettings
from mcmcpdf.data.columns import MAX_POINTS
from mcmcpdf.data.dataset import DisProcess, GridFile, GridProcess
from mcmcpdf.data.dis import on_nucleus, process_from_card
from mcmcpdf.data.factors import read_factors
from mcmcpdf.data.formats.commondata_metadata import Observable, Theory, package_folder
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted

_NOT_FITTED = re.compile(r".*POL.*|POS.*|INTEG.*|SHP.*")
_DIS_TYPE = re.compile(r"DIS_(?P<current>NC|CC)(_(?P<flavour>CHARM|BOTTOM))?")
_DIS_FOLDER = re.compile(r"[^_]+(_(?P<current>NC|CC))?(_(NOTFIXED|[0-9P]+GEV))?(_(?P<target>P|D))?(_EAVG)?")
_DIS_OBSERVABLE = re.compile(r"(?P<beam>EP|EM|CHARM|BOTTOM)-(?P<quantity>SIGMARED|F2C?|FL)(-HEPDATA)?")
_QUANTITIES: dict[str, Any] = {"SIGMARED": "reduced", "F2": "F2", "F2C": "F2", "FL": "FL"}
_NEUTRINO_CHARGES = {"NU-SIGMARED": 1, "NB-SIGMARED": -1}
# The neutrino experiments each mean their own cross section by SIGMARED. Z and A are those of NNPDF's grids.
_NEUTRINO_FOLDERS = {
    "CHORUS_CC_NOTFIXED_PB": on_nucleus(DisProcess("CC", "per_energy", 1, neutrino=True), 82, 208),
    "NUTEV_CC_NOTFIXED_FE": on_nucleus(
        DisProcess("CC", "dimuon", 1, flavour="charm", neutrino=True), 23.403, 49.618
    ),
}
_OPERATIONS: dict[str, Any] = {
    **dict.fromkeys(["", "null", "none"], "none"),
    **dict.fromkeys(["add", "smt"], "sum"),
    **dict.fromkeys(["com", "smn"], "ratio_of_sums"),
    "ratio": "ratio",
    "asy": "asymmetry",
}


def identify_process(folder: Path, observable: Observable, settings: SetSettings) -> DisProcess | GridProcess:
    """The set's process, from its metadata or, where the card gives them, from its grids or description."""
    name, kind, theory = (
        f"{folder.name}_{observable.observable_name}",
        observable.process_type,
        observable.theory,
    )
    if _NOT_FITTED.fullmatch(kind):
        raise InputError(f"{name}: process type {kind} is not a measurement with unpolarised beams")
    if settings.grids:
        return _grid_process(observable, settings.grids, settings.operation or "none")
    if settings.dis_keys and not (settings.path and kind.startswith("DIS")):
        raise InputError(
            f"{name}: the set defines its observable; remove {settings.dis_keys[0]} from the card"
        )
    if not kind.startswith("DIS"):
        if theory.operation.lower() not in _OPERATIONS:
            raise InputError(f"{name}: the operation {quoted(theory.operation)} is not implemented")
        if not theory.FK_tables or not all(theory.FK_tables):
            raise InputError(
                f"{name}: its metadata names no grids for its observable, of process type {kind}; "
                "give them with grids in the card"
            )
        return _grid_process(observable, theory.FK_tables, _OPERATIONS[theory.operation.lower()])
    if set(settings.dis_keys) - {"sqrt_s"}:
        return process_from_card(folder, settings)
    process = None
    if theory.conversion_factor == 1 and not theory.normalization:
        process = _neutrino_process(folder.name, observable) or _lepton_process(folder.name, observable)
    if process is None:
        hint = "; describe it in the card with observable, current, lepton and target" * bool(settings.path)
        raise InputError(
            f"{name}: the observable {observable.observable_name}, of process type {kind}, is not a known "
            f"measurement on a known target{hint}"
        )
    return process


def _neutrino_process(folder_name: str, observable: Observable) -> DisProcess | None:
    process, charge = _NEUTRINO_FOLDERS.get(folder_name), _NEUTRINO_CHARGES.get(observable.observable_name)
    if process is None or charge is None:
        return None
    match observable.theory.FK_tables:
        case [[grid]]:
            return replace(process, lepton_charge=charge, massive_nnlo_factors=_shipped_factors("MAS", grid))
    return replace(process, lepton_charge=charge)


def _lepton_process(folder_name: str, observable: Observable) -> DisProcess | None:
    kind = _DIS_TYPE.fullmatch(observable.process_type)
    folder = _DIS_FOLDER.fullmatch(folder_name)
    measured = _DIS_OBSERVABLE.fullmatch(observable.observable_name)
    if not (kind and folder and measured):
        return None
    charge = {"EP": 1, "EM": -1}.get(measured["beam"], 0)
    if folder["current"] not in (None, kind["current"]):
        return None
    if charge == 0 and (kind["current"], kind["flavour"]) != ("NC", measured["beam"]):
        return None

    target: Any = "deuteron" if folder["target"] == "D" else "proton"
    match _OPERATIONS.get(observable.theory.operation.lower()), observable.theory.FK_tables:
        case "none", _:
            pass
        case "ratio", [[numerator], [denominator]] if "_D_" in numerator and "_P_" in denominator:
            target = "deuteron/proton"
        case _:
            return None
    current: Any = kind["current"]
    flavour: Any = "charm" if measured["quantity"] == "F2C" else (kind["flavour"] or "all").lower()
    return DisProcess(current, _QUANTITIES[measured["quantity"]], charge, target, flavour)


def _grid_process(observable: Observable, names: Any, operation: Any) -> GridProcess:
    operands = tuple(tuple(_grid(name, observable.theory) for name in operand) for operand in names)
    return GridProcess(operands, operation, np.ones(max(0, min(observable.ndata, 10 * MAX_POINTS))))


def _grid(name: str, theory: Theory) -> GridFile:
    """A grid that the metadata name comes with the factors that bring it to the units of the data."""
    if not any(name in operand for operand in theory.FK_tables):
        return GridFile(name, np.ones(1))
    factors = np.array([theory.conversion_factor * theory.normalization.get(name, 1.0)])
    units = _shipped_factors("NRM", name)
    return GridFile(name, factors if units is None else factors * units, shift=theory.shifts.get(name, 0))


def _shipped_factors(kind: str, grid_name: str) -> Array | None:
    """nnpdf-data has these for a few grids. They go by the grid's name, wherever the set's files lie."""
    files = {path.name: path for path in (package_folder() / "cfactors").glob("CF_*")}
    path = files.get(f"CF_{kind}_{grid_name}.dat")
    return read_factors(path) if path else None
