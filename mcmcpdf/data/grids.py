"""The grid files and K-factors of a set that is computed from PineAPPL grids."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.cache import file_digest
from mcmcpdf.card.data import SetSettings
from mcmcpdf.data.columns import to_numbers
from mcmcpdf.data.dataset import GridFile, GridProcess
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import MEGABYTE, check_file, nearest, quoted, read_text

MAX_GRID_BYTES = 256 * MEGABYTE

_SUFFIXES = (".pineappl.lz4", ".pineappl", "")


def process_from_grids(settings: SetSettings, points: int) -> GridProcess:
    """The process that the card's `grids` and `operation` describe."""
    operands = tuple(tuple(GridFile(name, np.ones(1)) for name in operand) for operand in settings.grids)
    return GridProcess(operands, settings.operation or "none", np.ones(points))


def read_k_factors(path: Path) -> Array:
    """One factor a line. In NNPDF's files a header stands between two rows of stars, and errors follow."""
    lines = [line.partition("#")[0].strip() for line in read_text(path, MEGABYTE).splitlines()]
    stars = [index for index, line in enumerate(lines) if line.startswith("***")]
    start = stars[-1] + 1 if stars else 0
    factors: list[float] = []
    for number, line in enumerate(lines[start:], start + 1):
        cells = line.split()
        if len(cells) > (2 if stars else 1):
            raise InputError(f"{path}, line {number}: write one K-factor on each line")
        factors.extend(to_numbers(cells[:1], f"{path}, line {number}"))
        if cells and factors[-1] <= 0:
            raise InputError(f"{path}, line {number}: a K-factor must be positive")
    if not factors:
        raise InputError(f"{path}: holds no K-factors")
    return np.array(factors)


def attach_grids(name: str, process: GridProcess, settings: SetSettings, folder: Path | None) -> GridProcess:
    """Find each grid's file, and apply the card's K-factors."""
    names = [grid.name for operand in process.operands for grid in operand]
    needed = {"none": 1, "sum": len(process.operands), "ratio": 2, "asymmetry": 2}[process.operation]
    if len(process.operands) != needed:
        raise InputError(
            f"{name}: operation {process.operation} takes {needed} operands, not {len(process.operands)}"
        )
    if folder is None:
        raise InputError(
            f"{name}: needs PineAPPL grids ({', '.join(names)}); name their folder in data.grids"
        )
    given = settings.k_factors
    by_grid = given if isinstance(given, dict) else {}
    for unknown in sorted(by_grid.keys() - set(names)):
        raise InputError(
            f"{name}: k_factors names no grid {quoted(unknown)}; the nearest is {nearest(unknown, names)}"
        )

    def attach(grid: GridFile) -> GridFile:
        path = _find_grid(name, folder, grid.name)
        return replace(
            grid,
            factors=_multiply(grid.factors, by_grid.get(grid.name, 1.0), fixed_length=len(grid.factors) > 1),
            has_k_factors=grid.name in by_grid or isinstance(given, float | Path),
            path=str(path),
            digest=file_digest(path),
        )

    operands = tuple(tuple(map(attach, operand)) for operand in process.operands)
    overall = given if isinstance(given, float | Path) else 1.0
    return replace(process, operands=operands, factors=_multiply(process.factors, overall, fixed_length=True))


def _find_grid(set_name: str, folder: Path, name: str) -> Path:
    files = {path.name: path for path in folder.glob("*")}
    for suffix in _SUFFIXES:
        if path := files.get(name + suffix):
            check_file(path, MAX_GRID_BYTES)
            return path
    raise InputError(f"{set_name}: the grid {name}{_SUFFIXES[0]} is not in the folder {folder} (data.grids)")


def _multiply(factors: Array, given: float | Path, fixed_length: bool) -> Array:
    if not isinstance(given, Path):
        return factors * given
    k_factors = read_k_factors(given)
    if fixed_length and len(k_factors) != len(factors):
        raise InputError(
            f"{given}: {len(k_factors)} K-factors for {len(factors)} points (counted before cuts)"
        )
    return factors * k_factors
