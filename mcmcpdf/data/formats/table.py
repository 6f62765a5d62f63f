"""From the columns of one or more tables, whatever file they came from, to one set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.data import SetSettings
from mcmcpdf.data.columns import (
    ErrorColumn,
    assemble,
    from_percent,
    looks_like_percent,
    pair_sides,
    refuse_negative,
)
from mcmcpdf.data.dataset import DataSet, DisProcess, GridProcess
from mcmcpdf.data.dis import check_process, dis_kinematics
from mcmcpdf.data.formats.headings import ERROR_ROLES, Heading, check_headings
from mcmcpdf.data.formats.units import conversion, own_unit
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted

_STRUCTURE_FUNCTIONS = {"f2": "F2", "fl": "FL", "xf3": "xF3"}


@dataclass(frozen=True)
class Column:
    """A column's numbers as its file has them."""

    heading: Heading
    numbers: Array
    in_percent: Array | bool = False  # the cells that end in %


@dataclass(frozen=True)
class Table:
    """The columns that are read, of equal length. Only a plan of a measurement lacks one of values."""

    path: Path
    columns: Sequence[Column]

    @property
    def points(self) -> int:
        """The number of rows."""
        return len(self.columns[0].numbers)

    def with_role(self, *roles: str) -> list[Column]:
        """The columns that have one of these roles."""
        return [column for column in self.columns if column.heading.role in roles]


def join_tables(tables: Sequence[Table], process: DisProcess | GridProcess, settings: SetSettings) -> DataSet:
    """One set of all their rows. An error that a table lacks is zero there."""
    path = tables[0].path
    for table in tables:
        _check_columns(table)
    if isinstance(process, DisProcess):
        process = _with_polarisation(tables, process, settings)
    unit = own_unit(process, next((column.heading.unit for column in tables[0].with_role("value")), ""))
    values = [_values(table, process, unit) for table in tables]
    variables = [_variables(table, process, settings) for table in tables]
    kinematics = {
        name: np.concatenate([of_table[name] for of_table in variables])
        for name in variables[0]
        if all(name in of_table for of_table in variables)
    }
    joined: dict[tuple[object, ...], ErrorColumn] = {}
    edges = np.cumsum([0, *(table.points for table in tables)])
    for table, own_values, start, stop in zip(tables, values, edges, edges[1:], strict=False):
        for column in _errors(table, own_values, process, unit):
            key = column.name, column.kind, column.scaled
            joined.setdefault(key, column._replace(errors=np.zeros(edges[-1]))).errors[start:stop] = (
                column.errors
            )
    return assemble(path, path.stem, process, kinematics, np.concatenate(values), list(joined.values()))


def _check_columns(table: Table) -> None:
    headings = [column.heading for column in table.columns]
    check_headings(str(table.path), headings)
    seen = set()
    for column in table.with_role("value", "variable", "polarisation"):
        heading, place = column.heading, f"{table.path}: column {quoted(column.heading.title)}"
        name = heading.name if heading.role == "variable" else heading.role
        if name in seen:
            raise InputError(
                f"{place} is a second column for {name}; call one of them ignore in the card's columns"
            )
        seen.add(name)
        is_relative = heading.role != "polarisation" and (heading.percent or np.any(column.in_percent))
        if is_relative or heading.relative or heading.additive or heading.side:
            raise InputError(f"{place} is no error, so it takes neither %, a side nor :add")
    errors = Counter((one.role, one.name, one.side) for one in headings if one.role in ERROR_ROLES)
    for (role, name, _), count in errors.items():
        if count > 1:
            error = f"correlated source {quoted(name)}" if role == "correlated" else "same error"
            raise InputError(f"{table.path}: the {error} has {count} columns")
    roles = {role for role, _, _ in errors}
    if "total" in roles and len(roles) > 1:
        raise InputError(
            f"{table.path}: a total error beside other errors may count them twice; rename it to uncor or "
            "ignore"
        )


def _with_polarisation(tables: Sequence[Table], process: DisProcess, settings: SetSettings) -> DisProcess:
    found = {
        round(number, 12)
        for table in tables
        for column in table.with_role("polarisation")
        for number in (
            column.numbers / (100 if column.heading.percent or np.any(column.in_percent) else 1)
        ).tolist()
    }
    if not found:
        return process
    if len(found | {settings.polarisation} - {None}) > 1:
        raise InputError(
            f"{tables[0].path}: a set has one polarisation, but its rows or the card give several; "
            "put each in a table of its own"
        )
    process = replace(process, polarisation=found.pop())
    check_process(tables[0].path, process)
    return process


def _variables(table: Table, process: DisProcess | GridProcess, settings: SetSettings) -> dict[str, Array]:
    variables = {column.heading.name: column.numbers for column in table.with_role("variable")}
    if isinstance(process, GridProcess):
        return variables
    for heading in (column.heading for column in table.with_role("variable")):
        unit = {"x": "", "y": "", "q2": "GeV²"}.get(heading.name)
        if unit is not None and heading.unit and conversion(heading.unit, unit) != 1:
            raise InputError(f"{table.path}: column {quoted(heading.title)} must have {unit or 'no'} units")
    if settings.sqrt_s and "y" in variables:
        raise InputError(f"{table.path}: give the column y or sqrt_s in the card, not both")
    # HEPData's tables may state the energy themselves.
    stated = variables.pop("sqrt(s)", None)
    sqrt_s = settings.sqrt_s or (stated if process.is_cross_section else None)
    return variables | dis_kinematics(table.path, process, variables, sqrt_s)


def _to_own_unit(table: Table, heading: Heading, unit: str) -> float:
    factor = conversion(heading.unit, unit) if heading.unit else 1.0
    if factor is None:
        expected = f"it must convert to {unit}" if unit else "the values have none"
        raise InputError(
            f"{table.path}: column {quoted(heading.title)}: {quoted(heading.unit)} is not understood as a "
            f"unit, since {expected}. If it is none, give the column a title with (abs) in the card's columns"
        )
    return factor


def _values(table: Table, process: DisProcess | GridProcess, unit: str) -> Array:
    for column in table.with_role("value"):
        named = _STRUCTURE_FUNCTIONS.get(column.heading.name.replace("_", ""))
        # F2 is also accepted as the title of a cross section.
        if isinstance(process, DisProcess) and named not in (
            None,
            process.quantity,
            "F2" * process.is_cross_section,
        ):
            raise InputError(
                f"{table.path}: the values are {named}, but the card's observable is {process.quantity}"
            )
        return column.numbers * _to_own_unit(table, column.heading, unit)
    return np.ones(table.points)


def _errors(table: Table, values: Array, process: DisProcess | GridProcess, unit: str) -> list[ErrorColumn]:
    value = next((column.heading for column in table.with_role("value")), None)
    columns = []
    for column in table.with_role(*ERROR_ROLES):
        heading = column.heading
        kind: Any = "uncorrelated" if heading.role == "total" else heading.role
        in_percent = np.where(column.in_percent, 1.0, heading.percent)
        stated = heading if heading.unit or in_percent.all() or not value else value
        absolute = column.numbers * _to_own_unit(table, stated, unit)
        errors = np.where(in_percent > 0, from_percent(column.numbers * in_percent, values, kind), absolute)
        scaled = not heading.additive and heading.role != "total"
        if not value:
            # With values of 1 for now, only multiplicative errors can follow the values that are to come.
            scaled = bool(in_percent.all())
            if scaled and heading.additive:
                raise InputError(
                    f"{table.path}: column {quoted(heading.title)}: without values, :add takes no %"
                )
        elif not (in_percent.any() or heading.absolute or heading.unit) and looks_like_percent(
            errors, values, process
        ):
            raise InputError(
                f"{table.path}: the errors in column {quoted(heading.title)} dwarf their values. If they are "
                "in percent, add (%) to its title, here or in the card's columns; if they are absolute, add "
                "(abs)"
            )
        name = heading.name if kind == "correlated" or heading.side else heading.title
        error = ErrorColumn(name or heading.role, kind, scaled, errors, heading.theoretical, heading.side)
        if kind != "correlated" and not heading.side:
            refuse_negative(table.path, error)
        columns.append(error)
    return pair_sides(table.path, columns)
