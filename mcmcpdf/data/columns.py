"""From a reader's columns of numbers to a `DataSet`: the rules that all formats share."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.data.dataset import DataSet, DisProcess, GridProcess
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import MEGABYTE, parse_number, quoted

MAX_FILE_BYTES = 32 * MEGABYTE
MAX_POINTS = 100_000
MAX_SOURCES = 10_000
MAX_LINES = 3 * MAX_POINTS
MAX_MAGNITUDE = 1e100  # so that squares and products stay finite


class ErrorColumn(NamedTuple):
    name: str  # of the source, if correlated
    kind: Literal["statistical", "uncorrelated", "correlated"]
    scaled: bool
    errors: Array  # absolute


def numbered_lines(path: Path, text: str, first: int = 1) -> list[tuple[int, str]]:
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path}: longer than the limit of {MAX_LINES} lines")
    return list(enumerate(text.split("\n"), first))


def to_numbers(cells: Sequence[object], place: str, columns: Sequence[str] = ()) -> Array:
    """Finite numbers from text. A message starts with `place` and names the column, if there are names."""
    try:
        numbers = np.array(cells, dtype=float)
        if (
            numbers.ndim == 1
            and (np.abs(numbers) < MAX_MAGNITUDE).all()
            and "_" not in "".join(map(str, cells))
        ):
            return numbers
    except (ValueError, TypeError):
        pass
    parsed = [parse_number(cell) if isinstance(cell, str) else None for cell in cells]
    for index, number in enumerate(parsed):
        if number is None or abs(number) >= MAX_MAGNITUDE:
            column = f"column {quoted(columns[index])}" if columns else f"entry {index + 1}"
            cause = "is empty" if cells[index] in ("", None) else f"is {quoted(cells[index])}"
            raise InputError(f"{place}: {column} {cause}, but should be a finite number")
    return np.array(parsed, dtype=float)


def from_percent(percentages: Array, values: Array, kind: str) -> Array:
    """A relative shift follows the value's sign; a relative width does not."""
    return percentages * (values if kind == "correlated" else np.abs(values)) / 100


def refuse_negative(path: Path, column: ErrorColumn) -> None:
    for row in np.flatnonzero(column.errors < 0)[:1]:
        raise InputError(
            f"{path}, point {row + 1}: the {column.kind} error {quoted(column.name)} is negative"
        )


def assemble(
    path: Path,
    name: str,
    process: DisProcess | GridProcess,
    kinematics: dict[str, Array],
    values: Array,
    columns: Sequence[ErrorColumn],
) -> DataSet:
    """Uncorrelated columns of one kind add in quadrature."""
    correlated = [column for column in columns if column.kind == "correlated"]
    for source, count in Counter(column.name for column in correlated).items():
        if count > 1:
            raise InputError(f"{path}: the correlated source {quoted(source)} has {count} columns")
    statistical = [column for column in columns if column.kind == "statistical"]
    uncorrelated = [column for column in columns if column.kind == "uncorrelated"]
    # Several uncorrelated columns can be signed shifts whose correlations were switched off.
    for column in statistical + (uncorrelated if len(uncorrelated) == 1 else []):
        refuse_negative(path, column)

    def quadrature(chosen: list[ErrorColumn]) -> Array:
        return np.hypot.reduce([np.zeros(len(values)), *(column.errors for column in chosen)])

    return DataSet(
        name=name,
        process=process,
        kinematics=kinematics,
        rows=np.arange(len(values)),
        values=values,
        statistical=quadrature([column for column in statistical if column.scaled]),
        uncorrelated_scaled=quadrature([column for column in uncorrelated if column.scaled]),
        uncorrelated_fixed=quadrature([column for column in statistical + uncorrelated if not column.scaled]),
        sources=tuple(column.name for column in correlated),
        correlated=np.array([column.errors for column in correlated]).reshape(-1, len(values)).T,
        scaled=np.array([column.scaled for column in correlated], dtype=bool),
    )
