"""What a commondata set measures. The format says so only by naming convention, so doubt is a refusal."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from mcmcpdf.card.data import SetSettings
from mcmcpdf.data.dataset import DisProcess, GridFile, GridProcess
from mcmcpdf.data.dis import process_from_card
from mcmcpdf.data.formats.commondata_metadata import Observable, package_folder
from mcmcpdf.data.grids import process_from_grids, read_k_factors
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted

_NOT_FITTED = re.compile(r".*POL.*|POS.*|INTEG.*|SHP.*")
_DIS_TYPE = re.compile(r"DIS_(?P<current>NC|CC)(_(?P<flavour>CHARM|BOTTOM))?")
_DIS_FOLDER = re.compile(r"[^_]+(_(?P<current>NC|CC))?(_(NOTFIXED|[0-9P]+GEV))?(_(?P<target>P|D))?(_EAVG)?")
_DIS_OBSERVABLE = re.compile(r"(?P<beam>EP|EM|CHARM|BOTTOM)-(?P<quantity>SIGMARED|F2)(-HEPDATA)?")
_OPERATIONS: dict[str, Any] = {"null": "none", "": "none", "add": "sum", "ratio": "ratio", "asy": "asymmetry"}


def identify_process(folder: Path, observable: Observable, settings: SetSettings) -> DisProcess | GridProcess:
    name, kind = f"{folder.name}_{observable.observable_name}", observable.process_type
    if _NOT_FITTED.fullmatch(kind):
        raise InputError(f"{name}: process type {kind} is not a measurement with unpolarised beams")
    if settings.grids:
        return process_from_grids(settings, observable.ndata)
    if settings.dis_keys and not (settings.path and kind.startswith("DIS")):
        raise InputError(
            f"{name}: the set defines its observable; remove {settings.dis_keys[0]} from the card"
        )
    if not kind.startswith("DIS"):
        return _grid_process(name, observable, bundled=settings.path is None)
    if set(settings.dis_keys) - {"sqrt_s"}:
        return process_from_card(folder, settings)
    process = _dis_process(folder.name, observable)
    if process is None:
        hint = (
            "; if it is one of these, give observable, current and lepton in the card"
            if settings.path
            else ""
        )
        raise InputError(
            f"{name}: not a known observable. Implemented are F2 and reduced cross sections of charged "
            f"leptons on protons and deuterons, not neutrino beams or nuclear targets{hint}"
        )
    return process


def _dis_process(folder_name: str, observable: Observable) -> DisProcess | None:
    kind = _DIS_TYPE.fullmatch(observable.process_type)
    folder = _DIS_FOLDER.fullmatch(folder_name)
    measured = _DIS_OBSERVABLE.fullmatch(observable.observable_name)
    theory = observable.theory
    if not (kind and folder and measured) or theory.conversion_factor != 1 or theory.normalization:
        return None
    charge = {"EP": 1, "EM": -1}.get(measured["beam"], 0)
    if folder["current"] not in (None, kind["current"]):
        return None
    if charge == 0 and (kind["current"], kind["flavour"]) != ("NC", measured["beam"]):
        return None

    target: Any = "deuteron" if folder["target"] == "D" else "proton"
    match _OPERATIONS.get(theory.operation.lower()), theory.FK_tables:
        case "none", _:
            pass
        case "ratio", [[numerator], [denominator]] if "_D_" in numerator and "_P_" in denominator:
            target = "deuteron/proton"
        case _:
            return None
    current: Any = kind["current"]
    flavour: Any = (kind["flavour"] or "all").lower()
    return DisProcess(current, "F2" if measured["quantity"] == "F2" else "reduced", charge, target, flavour)


def _grid_process(name: str, observable: Observable, bundled: bool) -> GridProcess:
    theory = observable.theory
    operation = _OPERATIONS.get(theory.operation.lower())
    if operation is None:
        raise InputError(f"{name}: the operation {quoted(theory.operation)} is not implemented")
    if not theory.FK_tables or not all(theory.FK_tables):
        raise InputError(f"{name}: its metadata names no grids; give them with grids in the card")

    def grid(grid_name: str) -> GridFile:
        factors = np.array([theory.conversion_factor * theory.normalization.get(grid_name, 1.0)])
        # nnpdf-data ships the factors that bring a few of its grids to the units of their data.
        units = package_folder() / "cfactors" / f"CF_NRM_{grid_name}.dat" if bundled else None
        return GridFile(grid_name, factors * read_k_factors(units) if units and units.exists() else factors)

    operands = tuple(tuple(map(grid, operand)) for operand in theory.FK_tables)
    return GridProcess(operands, operation, np.ones(max(0, min(observable.ndata, 10**6))))
