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


# An error column is taken for percentages if it exceeds this multiple of most values. The limit is wider
# for a few points, and wider still for a quantity that may pass through zero.
_DWARFING, _DWARFING_FEW, _DWARFING_SIGNED = 0.5, 1.0, 5.0
_FEW_POINTS = 4


class ErrorColumn(NamedTuple):
    """One error of every point."""

    name: str  # of the source, if correlated
    kind: Literal["statistical", "uncorrelated", "correlated"]
    scaled: bool
    errors: Array  # absolute
    theoretical: bool = False  # an uncertainty of the prediction
    side: str = ""  # "up" or "down" for half of an asymmetric error


def numbered_lines(path: Path, text: str, first: int = 1) -> list[tuple[int, str]]:
    """Each line with its number, counted from `first`."""
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path}: longer than the limit of {MAX_LINES} lines")
    return list(enumerate(text.split("\n"), first))


def to_numbers(cells: Sequence[object], place: str, columns: Sequence[str] = ()) -> Array:
    """Finite numbers from text. A message starts with `place` and names the column, if there are names."""
    try:
        numbers = np.array(cells, dtype=float)
        # NumPy reads 1_200 as Python does, but in a table that is a slip.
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


def pair_sides(path: Path, columns: Sequence[ErrorColumn]) -> list[ErrorColumn]:
    """With the up and down columns of each error made into one, in the place of the first."""
    groups: dict[object, list[ErrorColumn]] = {}
    for index, column in enumerate(columns):
        groups.setdefault((column.kind, column.name.lower()) if column.side else index, []).append(column)
    paired = []
    for first, *others in groups.values():
        sides = {column.side: column for column in (first, *others)}
        if first.side and (len(others) != 1 or len(sides) != 2):
            raise InputError(
                f"{path}: the error {quoted(first.name)} needs one up and one down column, but has "
                f"{' and '.join(column.side for column in (first, *others[:3]))}. If that word or sign is "
                "part of its name, call the column corr_{NAME}, with the braces"
            )
        errors = (
            _symmetrised(sides["up"].errors, sides["down"].errors, first.kind) if others else first.errors
        )
        # A mark of the treatment on either side holds for both.
        scaled = all(column.scaled for column in sides.values())
        theoretical = any(column.theoretical for column in sides.values())
        paired.append(ErrorColumn(first.name, first.kind, scaled, errors, theoretical))
    return paired


def _symmetrised(up: Array, down: Array, kind: str) -> Array:
    """Half the distance between an error's two sides; the value stays where it is, as in xFitter.

    The sides of a correlated error are signed shifts, unless no sign tells them apart: then they are sizes.
    """
    if kind != "correlated":
        return (np.abs(up) + np.abs(down)) / 2
    are_sizes = min(up.min(), down.min()) >= 0 or np.array_equal(up, down)
    return (up + down) / 2 if are_sizes else (up - down) / 2


def looks_like_percent(errors: Array, values: Array, process: DisProcess | GridProcess) -> bool:
    """Whether errors that are given as absolute dwarf their values, and would be ordinary in percent."""
    if isinstance(process, DisProcess):
        may_vanish = process.quantity in ("FL", "xF3")
    else:
        may_vanish = process.operation == "asymmetry"
    limit = _DWARFING if len(values) > _FEW_POINTS else _DWARFING_FEW
    if may_vanish or (values <= 0).any():
        limit = _DWARFING_SIGNED
    sizes = np.abs(errors)
    dwarfing = (sizes > limit * np.abs(values)) & (sizes < 100)
    # Most of the points that have this error, and not just the odd one of a sparse column.
    moved = max(int(np.count_nonzero(errors)), min(len(values) - 1, _FEW_POINTS))
    return 2 * int(dwarfing.sum()) > moved


def refuse_negative(path: Path, column: ErrorColumn) -> None:
    """For an error that is a width, and so has no sign."""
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
    """The set with these columns. Uncorrelated columns of one kind add in quadrature."""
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

    of_theory = [column for column in uncorrelated if column.theoretical]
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
        theory_sources=tuple(column.name for column in correlated if column.theoretical),
        uncorrelated_theory=quadrature(of_theory) if of_theory else None,
    )
