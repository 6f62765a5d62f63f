"""xFitter's data files: a Fortran namelist that describes the columns, then a table."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.data.columns import (
    ErrorColumn,
    assemble,
    from_percent,
    looks_like_percent,
    pair_sides,
    to_numbers,
)
from mcmcpdf.data.dataset import DataSet
from mcmcpdf.data.dis import dis_kinematics
from mcmcpdf.data.formats.delimited import Line
from mcmcpdf.data.formats.headings import ERROR_ROLES, Heading, Renaming, check_headings
from mcmcpdf.data.formats.xfitter_header import Header, split_file
from mcmcpdf.data.formats.xfitter_process import identify_process
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import parse_number, quoted

# Multiplicative or additive; nuisance parameter or covariance, which give the same χ²; data or theory.
_MODIFIERS = set("MANCDT")
_SIDES = {"+": "up", "-": "down"}
_ERROR_NAME = re.compile(r"(?P<name>[^:]*?)(?P<early>[-+]?)(?P<modifiers>(:[^:]*?)*)(?P<late>[-+]?)")
_SPECIAL_NAMES = {"stat": "statistical", "stat const": "statistical", "ignore": "ignored", "total": "ignored"}
_TYPES = {"value": "sigma", "variable": "bin", **dict.fromkeys(ERROR_ROLES, "error")}


def read_xfitter(path: Path, text: str, renaming: Renaming) -> DataSet:
    """The set in a file's text. What its names and counts mean follows xFitter's read_data.f."""
    header, lines = split_file(path, text)
    process, sqrt_s = identify_process(path, header)
    types, names = header.columntype[: header.ncolumn], header.columnname[: header.ncolumn]
    for key, entries in (("ColumnType", types), ("ColumnName", names)):
        if len(entries) < header.ncolumn:
            raise InputError(f"{path}: {key} has {len(entries)} entries, but NColumn is {header.ncolumn}")
    table = _read_table(path, header, names, lines)
    renamed = [renaming(name) for name in names]
    check_headings(str(path), [heading for heading in renamed if heading])
    for heading in (heading for heading in renamed if heading and heading.unit):
        raise InputError(
            f"{path}: column {quoted(heading.title)}: the units of an xFitter file are not converted"
        )
    used = [_TYPES.get(new.role, "dummy") if new else kind for new, kind in zip(renamed, types, strict=True)]
    if used.count("sigma") != 1:
        raise InputError(f"{path}: exactly one ColumnType must be 'Sigma'")
    values = table[:, used.index("sigma")]

    def of_type(wanted: str, kinds: Any = used) -> list[int]:
        return [index for index, kind in enumerate(kinds) if kind == wanted]

    bins = {
        (new.name if (new := renamed[index]) else names[index].lower()): table[:, index]
        for index in of_type("bin")
    }
    if len(bins) < used.count("bin"):
        raise InputError(f"{path}: two 'Bin' columns have the same name")

    # Percent and SystScales count the file's own error columns.
    own_errors = of_type("error", types)
    in_percent = dict(zip(own_errors, _percent_flags(path, header, len(own_errors)), strict=False))
    scales = dict(zip(own_errors, header.systscales, strict=False))
    columns = []
    for index in of_type("error"):
        heading = renamed[index] or _error_heading(path, names[index])
        if heading.role == "ignored":
            continue
        kind: Any = "uncorrelated" if heading.role == "total" else heading.role
        scale = scales.get(index)
        errors = table[:, index] if scale is None else table[:, index] * scale
        if percent := heading.percent or (in_percent.get(index, False) and not heading.absolute):
            errors = from_percent(errors * percent, values, kind)
        elif not heading.absolute and looks_like_percent(errors, values, process):
            raise InputError(
                f"{path}: the errors in column {quoted(heading.title)} dwarf their values. If they are in "
                "percent, set its Percent to true; if they are absolute, add (abs) to its title in the "
                "card's columns"
            )
        scaled = not heading.additive and heading.role != "total"
        columns.append(
            ErrorColumn(heading.name or kind, kind, scaled, errors, heading.theoretical, heading.side)
        )

    kinematics = dis_kinematics(path, process, bins, sqrt_s)
    data_set = assemble(
        path, header.name or path.stem, process, kinematics, values, pair_sides(path, columns)
    )
    flags = [np.rint(table[:, index]) != 0 for index in of_type("flag")]
    if flags and not flags[-1].any():
        raise InputError(f"{path}: every point has Flag 0")
    return data_set.select(flags[-1]) if flags else data_set


def _percent_flags(path: Path, header: Header, errors: int) -> list[bool]:
    """Missing entries follow the others if those agree. xFitter keeps those of its previous file."""
    missing = errors - len(header.percent)
    if missing > 0 and len(set(header.percent)) != 1:
        raise InputError(f"{path}: Percent has {len(header.percent)} entries for {errors} error columns")
    return header.percent + header.percent[:1] * missing


def _read_table(path: Path, header: Header, names: list[str], lines: list[Line]) -> Array:
    """The first NData rows and NColumn columns, which are all that xFitter reads."""
    rows = [(number, cells) for number, line in lines if (cells := re.sub('[,;"]', " ", line).split())]
    if rows and all(parse_number(cell) is None for cell in rows[0][1]):
        del rows[0]  # the columns' names
    if len(rows) < header.ndata:
        raise InputError(f"{path}: the table has {len(rows)} rows, but NData is {header.ndata}")
    del rows[header.ndata :]
    # Spare cells in only some rows, or in a table without decimal points, come from numbers that were split.
    has_points = any("." in cell for cell in rows[0][1])
    width = max(header.ncolumn, min(len(cells) for _, cells in rows)) if has_points else header.ncolumn
    for number, cells in rows:
        if len(cells) != width:
            raise InputError(f"{path}, line {number}: {len(cells)} columns, but NColumn is {header.ncolumn}")
    return np.array(
        [to_numbers(cells[: header.ncolumn], f"{path}, line {number}", names) for number, cells in rows]
    )


def _error_heading(path: Path, title: str) -> Heading:
    """The meaning of an error column's name, such as `lumi:A+`."""
    parts = _ERROR_NAME.fullmatch(title) if len(title) <= 200 else None
    modifiers = parts["modifiers"].split(":")[1:] if parts else []
    if not parts or "@" in title or not parts["name"] or set(modifiers) - _MODIFIERS:
        raise InputError(
            f"{path}: column {quoted(title)}: only the modifiers :A, :M, :N, :C, :D and :T are implemented"
        )
    name, additive = parts["name"], "A" in modifiers
    role = "uncorrelated" if "uncor" in name else _SPECIAL_NAMES.get(name, "correlated")
    looks_special = name.lower() in _SPECIAL_NAMES or name.lower() in ("uncor", "uncor const")
    as_in_xfitter = {
        "correlated": not looks_special,
        "uncorrelated": not additive or "uncor:A" in title or "uncor const" in title,
        "statistical": not modifiers or title.rstrip("+-") == "stat:A",
        "ignored": not modifiers,
    }
    if not as_in_xfitter[role]:
        reading = "a multiplicative error" if role == "uncorrelated" else "a correlated source"
        raise InputError(
            f"{path}: xFitter takes the column {quoted(title)} for {reading}, against its name; say what it "
            f"is in the card, as in columns: {{{quoted(title)}: stat}}, or uncor, uncor:add, corr_NAME or "
            "ignore"
        )
    additive |= name == "stat const" or "uncor const" in name
    side = _SIDES.get(parts["early"] or parts["late"], "")
    return Heading(title, role=role, name=name, side=side, additive=additive, theoretical="T" in modifiers)
