"""xFitter's data files: a Fortran namelist that describes the columns, then a table."""

from pathlib import Path

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.data.columns import ErrorColumn, assemble, from_percent, to_numbers
from mcmcpdf.data.dataset import DataSet
from mcmcpdf.data.dis import dis_kinematics
from mcmcpdf.data.formats.xfitter_header import Header, split_file
from mcmcpdf.data.formats.xfitter_process import identify_process
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted

# Nuisance parameter or covariance, data or theory: none of these changes χ².
_NEUTRAL_MODIFIERS = {"M", "N", "C", "D", "T"}


def read_xfitter(path: Path, text: str) -> DataSet:
    header, lines = split_file(path, text)
    process, sqrt_s = identify_process(path, header)
    types, names = header.columntype[: header.ncolumn], header.columnname[: header.ncolumn]
    for key, entries in (("ColumnType", types), ("ColumnName", names)):
        if len(entries) < header.ncolumn:
            raise InputError(f"{path}: {key} has {len(entries)} entries, but NColumn is {header.ncolumn}")
    if types.count("sigma") != 1:
        raise InputError(f"{path}: exactly one ColumnType must be 'Sigma'")
    table = _read_table(path, header, names, lines)
    values = table[:, types.index("sigma")]

    def of_type(wanted: str) -> list[tuple[str, Array]]:
        return [(names[index], table[:, index]) for index, kind in enumerate(types) if kind == wanted]

    bins = {name.lower(): column for name, column in of_type("bin")}
    if len(bins) < types.count("bin"):
        raise InputError(f"{path}: two 'Bin' columns have the same name")
    errors = of_type("error")
    if len(header.percent) < len(errors):
        raise InputError(f"{path}: Percent has {len(header.percent)} entries for {len(errors)} error columns")
    scales = header.systscales + [None] * len(errors)
    columns = []
    for (name, numbers), percent, scale in zip(errors, header.percent, scales, strict=False):
        if name.lower() not in ("ignore", "total"):
            column = _error_column(path, name, numbers if scale is None else numbers * scale)
            columns.append(
                column._replace(errors=from_percent(column.errors, values, column.kind))
                if percent
                else column
            )

    data_set = assemble(
        path, header.name or path.stem, process, dis_kinematics(path, process, bins, sqrt_s), values, columns
    )
    flags = [np.rint(column) != 0 for _, column in of_type("flag")]
    if flags and not flags[-1].any():
        raise InputError(f"{path}: every point has Flag 0")
    return data_set.select(flags[-1]) if flags else data_set


def _read_table(path: Path, header: Header, names: list[str], lines: list[tuple[int, str]]) -> Array:
    rows = []
    for number, line in lines:
        cells = line.replace(",", " ").split()
        if len(cells) != header.ncolumn:
            raise InputError(f"{path}, line {number}: {len(cells)} columns, but NColumn is {header.ncolumn}")
        rows.append(to_numbers(cells, f"{path}, line {number}", names))
    if len(rows) != header.ndata:
        raise InputError(f"{path}: the table has {len(rows)} rows, but NData is {header.ndata}")
    return np.array(rows)


def _error_column(path: Path, title: str, errors: Array) -> ErrorColumn:
    """The meaning of a column's name, as in xFitter's read_data.f."""
    name, *modifiers = title.split(":")
    if title.endswith(("+", "-")) or name.endswith(("+", "-")):
        raise InputError(f"{path}: column {quoted(title)}: asymmetric errors are not implemented")
    if "@" in title or not name or set(modifiers) - _NEUTRAL_MODIFIERS - {"A"}:
        raise InputError(
            f"{path}: column {quoted(title)}: only the modifiers :A, :M, :N, :C, :D and :T are implemented"
        )
    scaled = "A" not in modifiers
    if name.lower() in ("stat", "stat const"):
        return ErrorColumn(title, "statistical", scaled and name.lower() == "stat", errors)
    if "uncor" in name or name.lower() in ("uncor", "uncor const"):
        return ErrorColumn(title, "uncorrelated", scaled and "uncor const" not in name.lower(), errors)
    return ErrorColumn(name, "correlated", scaled, errors)
