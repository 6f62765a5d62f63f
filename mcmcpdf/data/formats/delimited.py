"""Tables of numbers as people and spreadsheets save them."""

import csv
import re
import unicodedata
from pathlib import Path

from mcmcpdf.data.columns import MAX_SOURCES, numbered_lines
from mcmcpdf.errors import InputError

Row = tuple[int, list[str]]  # the line's number, and its cells

# A spreadsheet's #DIV/0!, #N/A or ##### in the first cell of a row.
_FAILED_CELL = re.compile(r'#(#+|[^\W\d][\w/]*[!?]|N/?[A-Z])"?\s*[,;\t|]\s*"?[-+.\d#]')


def content_lines(path: Path, text: str) -> list[tuple[int, str]]:
    """Numbered lines, without empty ones. Q² becomes Q2, and unusual spaces become plain ones."""
    lines = numbered_lines(path, unicodedata.normalize("NFKC", text))
    return [(number, line) for number, line in lines if line.strip(' \t,;|"')]


def is_comment(line: str) -> bool:
    line = line.lstrip(' \t"')
    return line.startswith("#") and not _FAILED_CELL.match(line)


def find_separator(line: str) -> str:
    return next((mark for mark in ";\t|," if mark in line.strip()), " ")


def split_cells(path: Path, number: int, line: str, separator: str) -> list[str]:
    """A line's cells, without trailing empty ones."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    if line.count(separator) > 20 * MAX_SOURCES:
        raise InputError(f"{path}, line {number}: too many columns; the limit is {MAX_SOURCES} sources")
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: {error}") from None
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def split_rows(path: Path, lines: list[tuple[int, str]], separator: str) -> list[Row]:
    return [
        (number, split_cells(path, number, line, separator)) for number, line in lines if not is_comment(line)
    ]


def with_decimal_points(rows: list[Row]) -> list[Row]:
    """Commas in cells are decimal commas if no cell has a point, and so cannot be marking thousands."""
    if any("." in cell for _, cells in rows for cell in cells):
        return rows
    return [(number, [cell.replace(",", ".") for cell in cells]) for number, cells in rows]
