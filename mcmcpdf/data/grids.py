"""The grid files of a set that is computed from PineAPPL grids, their factors, and their bins' points."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.cache import file_digest
from mcmcpdf.card.data import DataSettings, SetSettings
from mcmcpdf.data.dataset import GridFile, GridProcess
from mcmcpdf.data.factors import point_factors, times_bin_factors
from mcmcpdf.errors import InputError
from mcmcpdf.files.data_folders import DOWNLOAD_HINT, data_folders
from mcmcpdf.files.text import MEGABYTE, check_file, nearest, quoted

MAX_GRID_BYTES = 256 * MEGABYTE

_SUFFIXES = (".pineappl.lz4", ".pineappl", "")
# E906's grids are bins of the true kinematics, which only their acceptances turn into the measured ones.
_NEEDS_ACCEPTANCE = "DYE906R_"


class _Folders:
    """Where grids and factors are looked for: in the card's folders, and then in those of public data."""

    def __init__(self, settings: DataSettings) -> None:
        self._grids = self._listings([settings.grids, *data_folders("grids")])
        self._factors = self._listings([settings.k_factors, *data_folders("kfactors")])

    @staticmethod
    def _listings(folders: list[Path | None]) -> list[dict[str, Path]]:
        # A name is only looked up in these, so it cannot lead out of its folder.
        return [{path.name: path for path in folder.glob("*")} for folder in folders if folder]

    @staticmethod
    def _first(listings: list[dict[str, Path]], names: list[str]) -> Path | None:
        return next((listing[name] for listing in listings for name in names if name in listing), None)

    def grid(self, name: str) -> Path | None:
        return self._first(self._grids, [name + suffix for suffix in _SUFFIXES])

    def factors(self, kind: str, grid_name: str) -> Path | None:
        return self._first(self._factors, [f"{kind}_{grid_name}.txt", f"CF_{kind}_{grid_name}.dat"])


def process_from_grids(settings: SetSettings, points: int) -> GridProcess:
    """The process that the card's `grids` and `operation` describe."""
    operands = tuple(tuple(GridFile(name, np.ones(1)) for name in operand) for operand in settings.grids)
    return GridProcess(operands, settings.operation or "none", np.ones(points))


def attach_grids(
    name: str, process: GridProcess, rows: Array, settings: SetSettings, common: DataSettings
) -> GridProcess:
    """Find each grid's file and factors. `rows` are the points that the cuts keep."""
    _check_operands(name, process)
    given = settings.k_factors
    by_grid = given if isinstance(given, dict) else {}
    names = [grid.name for operand in process.operands for grid in operand]
    for unknown in sorted(by_grid.keys() - set(names)):
        raise InputError(
            f"{name}: k_factors names no grid {quoted(unknown)}; the nearest is {nearest(unknown, names)}"
        )
    folders = _Folders(common)

    def attach(grid: GridFile) -> GridFile:
        path = folders.grid(grid.name)
        if path is None:
            return grid
        check_file(path, MAX_GRID_BYTES)
        acceptance = folders.factors("ACC", grid.name)
        if not acceptance and grid.name.startswith(_NEEDS_ACCEPTANCE):
            raise InputError(_missing(name, f"the acceptance ACC_{grid.name}.txt", "k_factors"))
        factors = times_bin_factors(grid.factors, acceptance or 1.0)
        to_nnlo = folders.factors("QCD", grid.name) if _seeks_qcd(grid, settings, common) else None
        return replace(
            grid,
            factors=times_bin_factors(factors, by_grid.get(grid.name, 1.0)),
            has_k_factors=_has_own_factors(grid, settings),
            nnlo_factors=times_bin_factors(np.ones(len(factors)), to_nnlo) if to_nnlo else None,
            path=str(path),
            digest=file_digest(path),
        )

    operands = tuple(tuple(map(attach, operand)) for operand in process.operands)
    points = len(process.factors)
    for operand in operands:
        # Which points need which grid is known only once they are opened, but these need no opening.
        absent = [grid for grid in operand if not grid.path]
        if absent and (len(rows) == points or len(absent) == len(operand)):
            raise InputError(_missing(name, f"the grid {absent[0].name}{_SUFFIXES[0]}", "grids"))
    overall = point_factors(given if isinstance(given, float | Path) else 1.0, points, rows)
    return replace(process, operands=operands, factors=process.factors * overall)


def files_not_found(process: GridProcess, settings: SetSettings, common: DataSettings) -> list[str]:
    """The names of the files that `attach_grids` looks for in vain."""
    folders, names = _Folders(common), []
    for grid in (grid for operand in process.operands for grid in operand):
        names += [grid.name + _SUFFIXES[0]] * (not folders.grid(grid.name))
        kinds = ["ACC", "QCD"] if _seeks_qcd(grid, settings, common) else ["ACC"]
        names += [f"{kind}_{grid.name}.txt" for kind in kinds if not folders.factors(kind, grid.name)]
    return names


def _has_own_factors(grid: GridFile, settings: SetSettings) -> bool:
    given = settings.k_factors
    return grid.name in given if isinstance(given, dict) else given is not None


def _seeks_qcd(grid: GridFile, settings: SetSettings, common: DataSettings) -> bool:
    """A card that names only a folder of grids takes none, so that a download cannot alter its runs."""
    return not _has_own_factors(grid, settings) and (common.k_factors is not None or common.grids is None)


def locate_bins(
    files: Sequence[GridFile], bin_counts: Sequence[int | None], rows: Array, points: int
) -> list[tuple[int, int]]:
    """For each of `rows`, the index of its grid in `files` and its bin there.

    An absent grid, whose count is None, leaves the places of the grids before the first absent one known,
    counting from the set's first point, and of those after the last, counting back from its end.
    """
    absent = [index for index, count in enumerate(bin_counts) if count is None]
    spans = [file.shift + (count or 0) for file, count in zip(files, bin_counts, strict=True)]
    paths = ", ".join(file.path for file in files if file.path)
    # NNPDF's shifts also leave out the last points.
    may_fall_short = bool(absent) or any(file.shift for file in files)
    if sum(spans) + len(absent) > points or (sum(spans) < points and not may_fall_short):
        raise InputError(f"{paths}: {sum(spans)} bins for a set of {points} points")
    places: dict[int, tuple[int, int]] = {}
    for index, count in enumerate(bin_counts):
        if count is None or (absent and absent[0] < index < absent[-1]):
            continue
        end = points - sum(spans[index + 1 :]) if absent and index > absent[-1] else sum(spans[: index + 1])
        places |= {end - count + bin_index: (index, bin_index) for bin_index in range(count)}
    for row in rows.tolist():
        if row not in places and absent:
            needed = f"the grid {' or '.join(files[index].name + _SUFFIXES[0] for index in absent[:3])}"
            raise InputError(_missing(f"{paths}: point {row} (counted from 0)", needed, "grids"))
        if row not in places:
            raise InputError(f"{paths}: no bin belongs to point {row} (counted from 0); add it to exclude")
    return [places[row] for row in rows.tolist()]


def _check_operands(name: str, process: GridProcess) -> None:
    count = len(process.operands)
    needed = {"none": "1", "ratio": "2", "asymmetry": "2"}.get(process.operation, str(count))
    if process.operation == "ratio_of_sums" and count % 2:
        needed = "an even number of"
    if needed != str(count):
        raise InputError(f"{name}: operation {process.operation} takes {needed} operands, not {count}")


def _missing(owner: str, file: str, key: str) -> str:
    return f"{owner} needs {file}, which is not in the folder that data.{key} names; {DOWNLOAD_HINT}"
