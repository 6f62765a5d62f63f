"""A user's own measurement: a table with one row of column names and one row per point."""

from pathlib import Path

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.data import SetSettings
from mcmcpdf.data.columns import ErrorColumn, assemble, from_percent, refuse_negative, to_numbers
from mcmcpdf.data.dataset import DataSet
from mcmcpdf.data.dis import dis_kinematics, process_from_card
from mcmcpdf.data.formats.csv_header import Heading, find_header
from mcmcpdf.data.formats.delimited import content_lines, split_rows, with_decimal_points
from mcmcpdf.data.grids import process_from_grids
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted


def read_csv(path: Path, text: str, settings: SetSettings) -> DataSet:
    variables: dict[str, Array] = {}
    errors = []
    for heading, numbers in _read_columns(path, text):
        if heading.role not in ("value", "variable"):
            errors.append((heading, numbers))
            continue
        name = heading.name or "value"
        if name in variables or heading.percent or heading.additive:
            cause = f"is a second column for {name}" if name in variables else "takes neither % nor :add"
            raise InputError(f"{path}: column {quoted(heading.title)} {cause}")
        variables[name] = numbers
    values = variables.pop("value")

    roles = [heading.role for heading, _ in errors]
    titles = [heading.title for heading, _ in errors if heading.role != "correlated"]
    if roles.count("statistical") > 1 or len(set(titles)) < len(titles):
        raise InputError(f"{path}: the same error has two columns")
    if "total" in roles and len(roles) > 1:
        raise InputError(
            f"{path}: a total error beside other errors may count them twice; rename it to uncor or ignore"
        )
    columns = [_error_column(path, heading, numbers, values) for heading, numbers in errors]

    if settings.grids:
        return assemble(
            path, path.stem, process_from_grids(settings, len(values)), variables, values, columns
        )
    process = process_from_card(path, settings)
    if settings.sqrt_s and "y" in variables:
        raise InputError(f"{path}: give the column y or sqrt_s in the card, not both")
    kinematics = variables | dis_kinematics(path, process, variables, settings.sqrt_s)
    return assemble(path, path.stem, process, kinematics, values, columns)


def _error_column(path: Path, heading: Heading, numbers: Array, values: Array) -> ErrorColumn:
    errors = from_percent(numbers, values, heading.role) if heading.percent else numbers
    scaled = not heading.additive and heading.role != "total"
    if heading.role == "correlated":
        return ErrorColumn(heading.name, "correlated", scaled, errors)
    column = ErrorColumn(
        heading.title, "statistical" if heading.role == "statistical" else "uncorrelated", scaled, errors
    )
    refuse_negative(path, column)
    return column


def _read_columns(path: Path, text: str) -> list[tuple[Heading, Array]]:
    lines = content_lines(path, text)
    start, separator, headings = find_header(path, lines)
    rows = split_rows(path, lines[start + 1 :], separator)
    if not rows:
        raise InputError(f"{path}: the table has no rows below its header")
    for index, heading in enumerate(headings):
        if not heading.role and (
            heading.title or any(cells[index : index + 1] not in ([], [""]) for _, cells in rows)
        ):
            raise InputError(
                f"{path}, line {lines[start][0]}: column {index + 1}, {quoted(heading.title)}, is not known; "
                "use x, Q2, y, bin_NAME, value, stat, uncor (uncorrelated), corr_NAME (correlated) or ignore"
            )
    used = [index for index, heading in enumerate(headings) if heading.role not in ("", "ignored")]
    for number, cells in rows:
        if not used[-1] < len(cells) <= len(headings):
            raise InputError(
                f"{path}, line {number}: {len(cells)} filled columns, but the header has {len(headings)}"
            )
    headings = [headings[index] for index in used]
    rows = with_decimal_points([(number, [cells[index] for index in used]) for number, cells in rows])

    # A spreadsheet saves a column of percentages with a % in every cell.
    for index, heading in enumerate(headings):
        if all(cells[index].endswith("%") for _, cells in rows):
            headings[index] = heading._replace(percent=True)
            for _, cells in rows:
                cells[index] = cells[index][:-1].rstrip()
    titles = [heading.title for heading in headings]
    table = np.array([to_numbers(cells, f"{path}, line {number}", titles) for number, cells in rows])
    return list(zip(headings, table.T, strict=True))
