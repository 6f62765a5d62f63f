"""NNPDF commondata: the sets of the package nnpdf-data, or a user's folder in the same format."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.cache import cached, file_digest
from mcmcpdf.card.data import SetSettings
from mcmcpdf.data.columns import MAX_FILE_BYTES, ErrorColumn, assemble, to_numbers
from mcmcpdf.data.dataset import DataSet, DisProcess, own_prefix
from mcmcpdf.data.dis import dis_kinematics
from mcmcpdf.data.formats.commondata_metadata import find_observable
from mcmcpdf.data.formats.commondata_process import identify_process
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import check_file, quoted, read_text
from mcmcpdf.files.yaml_tree import parse_yaml, read_yaml

_STATISTICAL = re.compile(r"stat(istical)?(_.*)?", re.IGNORECASE)
_NULL = (None, "", "null", "~")
# The types of error that belong to the prediction: nuclear corrections, scale variations and their like.
_THEORY_TYPE = re.compile(r"THEORY(UN)?CORR|(NUCLEAR|DEUTERON)\d+|SCALEVAR")
_PLAIN_KEY = re.compile(r"\w[\w.+-]*:")

# A file's tree, the keys of its bins, and their numbers (points, keys).
_Errors = tuple[dict[str, Any], list[str], Array]


def read_commondata(settings: SetSettings) -> DataSet:
    """The set that `settings` names, with all its points."""
    folder, observable = find_observable(settings)
    name = f"{folder.name}_{observable.observable_name}"
    process = identify_process(folder, observable, settings)
    if not observable.data_uncertainties and not (settings.covariance or settings.added_covariance):
        hint = "name one of its variants: " + ", ".join(observable.variants) if observable.variants else ""
        raise InputError(f"{name}: the set has no uncertainties; {hint or 'give a covariance'}")
    names = (observable.kinematics.file, observable.data_central, *observable.data_uncertainties)
    files = [folder / file for file in names]
    for file in files:
        check_file(file, MAX_FILE_BYTES)

    def parse() -> DataSet:
        values = to_numbers(_read_list(files[1], "data_central")[1], f"{files[1]}, data_central")
        if len(values) != observable.ndata:
            raise InputError(f"{files[1]}: {len(values)} points, but metadata.yaml says {observable.ndata}")
        kinematics = _read_kinematics(files[0], len(values))
        if isinstance(process, DisProcess):
            # NMC's x is only a bin's label. Each point was measured at xraw.
            if "xraw" in kinematics and not settings.x_labels:
                kinematics["x"] = kinematics["xraw"]
            kinematics = dis_kinematics(files[0], process, kinematics, settings.sqrt_s)
        columns = [column for file in files[2:] for column in _read_errors(file, name, len(values))]
        return assemble(files[-1], name, process, kinematics, values, columns)

    contents = [(file.stem, file_digest(file)) for file in files]
    return cached(
        "commondata", (name, process, observable.ndata, settings.sqrt_s, settings.x_labels, contents), parse
    )


def _read_list(path: Path, key: str) -> tuple[dict[str, Any], list[Any]]:
    tree = read_yaml(path, MAX_FILE_BYTES)
    if not isinstance(tree, dict) or not isinstance(tree.get(key), list) or not tree[key]:
        raise InputError(f"{path}: the list '{key}' is missing or empty")
    return tree, tree[key]


def _read_bins(path: Path, points: int) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    tree, bins = _read_list(path, "bins")
    if len(bins) != points:
        raise InputError(f"{path}: {len(bins)} bins for {points} points")
    for row, entries in enumerate(bins):
        if not isinstance(entries, dict) or entries.keys() != bins[0].keys():
            raise InputError(f"{path}, point {row + 1}: every bin must be a mapping with the same keys")
    return tree, bins


def _read_kinematics(path: Path, points: int) -> dict[str, Array]:
    """Each variable's `mid`, or else the middle of `min` and `max`."""
    _, bins = _read_bins(path, points)

    def edges(entry: Any) -> list[Any]:
        if not isinstance(entry, dict):
            return [entry, entry]
        return [entry.get("min"), entry.get("max")] if entry.get("mid") in _NULL else [entry["mid"]] * 2

    variables = {}
    for name in bins[0]:
        lower, upper = zip(*(edges(entries[name]) for entries in bins), strict=True)
        place = f"{path}, variable {quoted(name)}"
        variables[name.lower()] = (to_numbers(lower, place) + to_numbers(upper, place)) / 2
    return variables


def _read_errors(path: Path, set_name: str, points: int) -> list[ErrorColumn]:
    tree, keys, table = _read_regular_errors(path, points) or _read_any_errors(path, points)
    definitions = tree.get("definitions")
    if not isinstance(definitions, dict) or len(definitions) != len(keys):
        raise InputError(f"{path}: 'definitions' must have an entry for each error in a bin")
    # A few published sets spell some keys differently in their bins. Those are paired in their order.
    in_bins = set(keys)
    respelled = iter([entry for key, entry in definitions.items() if key not in in_bins])
    columns = []
    repeats: Counter[str] = Counter()
    for key, errors in zip(keys, table.T, strict=True):
        match definitions[key] if key in definitions else next(respelled):
            case {"type": "SKIP"}:
                continue
            case {"type": str(source), "treatment": "ADD" | "MULT" as treatment} if source not in _NULL:
                scaled, theoretical = treatment == "MULT", bool(_THEORY_TYPE.fullmatch(source))
            case _:
                raise InputError(f"{path}: the error {quoted(key)} needs a type, and treatment ADD or MULT")
        if source == "UNCORR" and _STATISTICAL.fullmatch(key):
            columns.append(ErrorColumn(key, "statistical", True, errors))
        elif source in ("UNCORR", "THEORYUNCORR"):
            # Only its square counts, and some sets keep the sign of the shift that it came from.
            columns.append(ErrorColumn(key, "uncorrelated", scaled, np.abs(errors), theoretical))
        else:
            name = f"{own_prefix(set_name)}{path.stem}:{key}" if source in ("CORR", "THEORYCORR") else source
            # Columns of one type are independent, and each is shared with its counterpart in other sets.
            repeats[name] += 1
            name = name if repeats[name] == 1 else f"{name} ({repeats[name]})"
            columns.append(ErrorColumn(name, "correlated", scaled, errors, theoretical))
    return columns


def _read_any_errors(path: Path, points: int) -> _Errors:
    tree, bins = _read_bins(path, points)
    keys = list(bins[0])
    rows = [[entries[key] for key in keys] for entries in bins]
    table = [to_numbers(cells, f"{path}, point {row + 1}", keys) for row, cells in enumerate(rows)]
    return tree, keys, np.array(table)


def _read_regular_errors(path: Path, points: int) -> _Errors | None:
    """The same, several times faster, for bins as programs write them: last, with a `key: number` a line.

    Any other file gives None. The sets with nuclear errors have 600,000 such lines.
    """
    head, _, body = read_text(path, MAX_FILE_BYTES).partition("\nbins:\n")
    words = body.split()
    width = len(words) // points  # a dash, and then keys and numbers in turn
    if width < 3 or width % 2 == 0 or width * points != len(words) or set(words[::width]) != {"-"}:
        return None
    del words[::width]
    keys = words[: width - 1 : 2]
    is_regular = words[::2] == keys * points and body.strip().count("\n") + 1 == len(keys) * points
    if not is_regular or len(set(keys)) < len(keys) or not all(map(_PLAIN_KEY.fullmatch, keys)):
        return None
    try:
        tree, numbers = parse_yaml(path, head), to_numbers(words[1::2], "")
    except InputError:
        return None
    keys = [key[:-1] for key in keys]
    return (tree, keys, numbers.reshape(points, -1)) if isinstance(tree, dict) else None
