"""Finding a commondata set by name, and the part of its metadata.yaml that a fit needs."""

import importlib.util
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveFloat, ValidationError

from mcmcpdf.card.data import SetSettings
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import MEGABYTE, nearest, quoted
from mcmcpdf.files.yaml_tree import read_yaml

METADATA = "metadata.yaml"


class Theory(BaseModel):
    """How the predictions follow from grids."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    FK_tables: list[list[str]] = []
    operation: str = "null"
    conversion_factor: PositiveFloat = 1.0
    normalization: dict[str, PositiveFloat] = {}
    shifts: dict[str, NonNegativeInt] = {}
    comment: str = ""


class Kinematics(BaseModel):
    """Where the points' variables are."""

    file: str


class Observable(BaseModel):
    """One of the sets in a folder."""

    observable_name: str
    process_type: str
    ndata: int
    kinematics: Kinematics
    data_central: str = "data.yaml"
    data_uncertainties: list[str] = []
    theory: Theory = Theory()
    variants: dict[str, dict[str, Any]] = {}


def package_folder() -> Path:
    """Where nnpdf-data is installed. Importing it would take longer than reading a set."""
    spec = importlib.util.find_spec("nnpdf_data")
    if spec is None or spec.origin is None:
        raise InputError("sets given by name need the package nnpdf-data, which is not installed")
    return Path(spec.origin).parent


def find_observable(settings: SetSettings) -> tuple[Path, Observable]:
    """The set's folder, and its entry in metadata.yaml with the variant applied."""
    root = settings.paths[0] if settings.paths else package_folder() / "commondata"
    root = root.parent if root.name == METADATA else root
    name = settings.name
    entries = _entries(_folders(root, name))
    if name is None and len(entries) == 1:
        [name] = entries
    if name not in entries:
        known = _entries(_folders(root, None))
        if not known:
            raise InputError(f"{root}: no commondata set here; a set is a folder with a {METADATA}")
        if name is None:
            raise InputError(f"{root}: give the name of one of its sets: {', '.join(list(known)[:20])}")
        where = root if settings.paths else "nnpdf-data"
        raise InputError(f"{where} has no set {quoted(name)}; the nearest is {nearest(name, known)}")

    folder, entry = entries[name]
    observable = _validate(folder, entry)
    if settings.variant is None:
        return folder, observable
    for variant, changes in observable.variants.items():
        if variant.lower() == settings.variant.lower():
            return folder, _validate(folder, entry | changes)
    variants = ", ".join(observable.variants) or "none"
    raise InputError(f"{name} has no variant {quoted(settings.variant)}; its variants are: {variants}")


def _folders(root: Path, set_name: str | None) -> list[Path]:
    """The folder itself if it holds a set, or else those inside it that may hold one of this name."""
    if (root / METADATA).exists():
        return [root]
    inside = [path for path in root.glob("*") if set_name is None or set_name.startswith(f"{path.name}_")]
    return sorted(path for path in inside if (path / METADATA).exists())


def _entries(folders: list[Path]) -> dict[str, tuple[Path, dict[str, Any]]]:
    entries: dict[str, tuple[Path, dict[str, Any]]] = {}
    for folder in folders:
        match read_yaml(folder / METADATA, MEGABYTE):
            case {"implemented_observables": list(found)} if all(isinstance(one, dict) for one in found):
                entries |= {f"{folder.name}_{one.get('observable_name')}": (folder, one) for one in found}
            case _:
                raise InputError(f"{folder / METADATA}: 'implemented_observables' must be a list of mappings")
    return entries


def _validate(folder: Path, entry: dict[str, Any]) -> Observable:
    try:
        return Observable.model_validate(
            {key: value for key, value in entry.items() if value not in ("", "null")}
        )
    except ValidationError as error:
        first = error.errors()[0]
        cause = "this option is not implemented" if first["type"] == "extra_forbidden" else first["msg"]
        raise InputError(f"{folder / METADATA}: {'.'.join(map(str, first['loc']))}: {cause}") from None
