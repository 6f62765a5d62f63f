"""Tables of numbers as people and spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from mcmcpdf.data.columns import MAX_SOURCES, numbered_lines
from mcmcpdf.errors import InputError

Line = tuple[int, str]  # its number, and its text
Row = tuple[int, list[str]]  # the line's number, and its cells

# A spreadsheet's #DIV/0!, #N/A or ##### in the first cell of a row.
_FAILED_CELL = re.compile(r'#(#+|[^\W\d][\w/]*[!?]|N/?[A-Z])"?\s*[,;\t|]\s*"?[-+.\d#]')


def content_lines(path: Path, text: str) -> list[Line]:
    """Numbered lines, without empty ones. Q² becomes Q2, and unusual spaces become plain ones."""
    lines = numbered_lines(path, unicodedata.normalize("NFKC", text))
    return [(number, line) for number, line in lines if line.replace('""', "").strip(" \t,;|")]


def is_comment(line: str) -> bool:
    """Whether the line starts with a # that is not a spreadsheet's mark of a failed cell."""
    line = line.lstrip(' \t"')
    return line.startswith("#") and not _FAILED_CELL.match(line)


def find_separator(line: str) -> str:
    """What separates the cells of a header, going by the text outside its quotes."""
    bare = re.sub(r'"[^"]*"', "x", line.strip())
    return next((mark for mark in ";\t|," if mark in bare), " ")


def split_record(path: Path, first: Line, following: Iterator[Line], separator: str) -> list[str]:
    """A row's cells, without trailing empty ones. A quoted line break takes lines from `following`.

    Raises EOFError if a quote is never closed.
    """
    number = first[0]

    def lines() -> Iterator[str]:
        for _, line in chain([first], following):
            if line.count(separator) > 20 * MAX_SOURCES:
                raise InputError(
                    f"{path}, line {number}: too many columns; the limit is {MAX_SOURCES} sources"
                )
            yield (line.replace("\t", " ").strip() if separator == " " else line) + "\n"
        raise EOFError

    try:
        cells = [
            cell.strip() for cell in next(csv.reader(lines(), delimiter=separator, skipinitialspace=True))
        ]
    except csv.Error:  # a cell longer than the reader's limit
        raise EOFError from None
    while cells and not cells[-1]:
        cells.pop()
    return cells


def split_rows(path: Path, lines: list[Line], separator: str) -> list[Row]:
    """The cells of each row that is not a comment."""
    rows, remaining = [], iter(lines)
    for number, line in remaining:
        try:
            if not is_comment(line):
                rows.append((number, split_record(path, (number, line), remaining, separator)))
        except EOFError:
            raise InputError(
                f"{path}, line {number}: a quote is not closed, or a cell is far too long"
            ) from None
    return rows


def with_decimal_points(rows: list[Row]) -> list[Row]:
    """Commas in cells are decimal commas if no cell has a point, and so cannot be marking thousands."""
    if any("." in cell for _, cells in rows for cell in cells):
        return rows
    return [(number, [cell.replace(",", ".") for cell in cells]) for number, cells in rows]
