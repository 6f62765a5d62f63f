"""A user's own measurement: a table with one row of column names and one row per point."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from mcmcpdf.data.columns import to_numbers
from mcmcpdf.data.formats.delimited import (
    Line,
    content_lines,
    find_separator,
    is_comment,
    split_record,
    split_rows,
    with_decimal_points,
)
from mcmcpdf.data.formats.headings import ERROR_ROLES, NOT_KNOWN, Heading, Renaming, parse_heading
from mcmcpdf.data.formats.table import Column, Table
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import parse_number, quoted

MAX_TITLE_LINES = 1000


def read_csv(path: Path, text: str, renaming: Renaming, planned: bool) -> Table:
    """The table in a file's text. One of a `planned` measurement needs no values."""
    lines = content_lines(path, text)
    if not lines:
        raise InputError(f"{path}: the file is empty")
    number, body, separator, headings = _find_header(path, lines, renaming, planned)
    rows = split_rows(path, body, separator)
    if not rows:
        raise InputError(f"{path}: the table has no rows below its header")
    for index, heading in enumerate(headings):
        if not heading.role and (
            heading.title or any(cells[index : index + 1] not in ([], [""]) for _, cells in rows)
        ):
            raise InputError(
                f"{path}, line {number}: column {index + 1}, {quoted(heading.title)}, {NOT_KNOWN}. "
                "The card's columns can rename it"
            )
    used = [index for index, heading in enumerate(headings) if heading.role not in ("", "ignored")]
    for number, cells in rows:
        if not used[-1] < len(cells) <= len(headings):
            raise InputError(
                f"{path}, line {number}: {len(cells)} filled columns, but the header has {len(headings)}"
            )
    headings = [headings[index] for index in used]
    if not any(re.match(r"[-+−.]*\d", rows[0][1][index]) for index in used):
        raise InputError(
            f"{path}, line {rows[0][0]}: a row without numbers; if it has units, move them into the titles"
        )
    rows = with_decimal_points([(number, [cells[index] for index in used]) for number, cells in rows])

    # A spreadsheet saves a column of percentages with a % in every cell.
    in_percent = [all(cells[index].endswith("%") for _, cells in rows) for index in range(len(used))]
    for index in np.flatnonzero(in_percent).tolist():
        for _, cells in rows:
            cells[index] = cells[index][:-1].rstrip()
    titles = [heading.title for heading in headings]
    table = np.array([to_numbers(cells, f"{path}, line {number}", titles) for number, cells in rows])
    return Table(path, list(map(Column, headings, table.T, in_percent)))


def _find_header(
    path: Path, lines: list[Line], renaming: Renaming, planned: bool
) -> tuple[int, list[Line], str, list[Heading]]:
    """The header's line number, the lines below it, its separator and its headings.

    It is the last line above the numbers that names a value. It may be a comment, as NumPy writes it.
    """
    header, has_errors = None, False
    for index, (number, line) in enumerate(lines[:MAX_TITLE_LINES]):
        separator, below = find_separator(line), iter(lines[index + 1 : index + MAX_TITLE_LINES])
        titles: list[str] = []
        # A title may well open a quote that it never closes.
        with suppress(EOFError):
            titles = split_record(
                path, (number, line.lstrip(" #") if is_comment(line) else line), below, separator
            )
        numbers = [parse_number(title.replace(",", ".")) is not None for title in titles]
        if not is_comment(line) and sum(numbers) > max(1, len(titles) / 2):
            break
        headings = [renaming(title) or parse_heading(title) for title in titles]
        roles = [heading.role for heading in headings]
        has_errors |= len(roles) > 1 and any(role in ERROR_ROLES for role in roles)
        names_table = "value" in roles or (planned and has_errors)
        if names_table and len(roles) > 1 and (all(roles) or not is_comment(line)):
            header = (
                number,
                lines[index + 1 + sum(title.count("\n") for title in titles) :],
                separator,
                headings,
            )
            if all(roles) and not is_comment(line):
                break
    if header is None:
        renaming.check_used(path)
        raise InputError(
            f"{path}: neither an xFitter file, a HEPData table nor a table whose header has a column "
            "'value', such as x,Q2,y,value,stat,uncor. If the values have another title, write columns: "
            "{TITLE: value} in the card"
            + "; a table without values serves only `mcmcpdf simulate`"
            * has_errors
        )
    return header
