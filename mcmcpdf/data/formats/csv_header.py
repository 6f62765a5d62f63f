"""The names of a CSV table's columns, and what they mean."""

import re
from pathlib import Path
from typing import NamedTuple

from mcmcpdf.data.formats.delimited import find_separator, is_comment, split_cells
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import parse_number

MAX_TITLE_LINES = 1000

_ROLES = {
    "value": r"value|data|sigma|sigma_?r(ed)?|f2",
    "variable": r"(?P<name>x|y|q\^?2|eta|pt|m2|mass)(_?[(\[]?gev\^?2?[)\]]?)?|bin_(?P<own>\w+)",
    "statistical": r"stat(istical)?(_err(or)?)?",
    "uncorrelated": r"uncor[\w.-]*",
    "total": r"err(or)?|total(_err(or)?)?",
    "correlated": r"corr?_(?P<name>[^:%]+)",
    "ignored": r"(ignore|note|comment|remark).*",
}
_TITLE = re.compile(
    r"(?P<stem>.*?)(?P<add>:add)?(?P<percent>_?(%|\(%\)|\[%\]|_percent))?(?P<late>:add)?", re.I
)


class Heading(NamedTuple):
    title: str
    role: str  # a key of _ROLES, or "" if unknown
    name: str = ""  # of the variable or the correlated source
    percent: bool = False
    additive: bool = False


def find_header(path: Path, lines: list[tuple[int, str]]) -> tuple[int, str, list[Heading]]:
    """The header's index in `lines`, its separator and its headings.

    It is the last line above the numbers that names a value. It may be a comment, as NumPy writes it.
    """
    header = None
    for index, (number, line) in enumerate(lines[:MAX_TITLE_LINES]):
        separator = find_separator(line)
        titles = split_cells(path, number, line.lstrip(" #") if is_comment(line) else line, separator)
        numbers = [parse_number(title.replace(",", ".")) is not None for title in titles]
        if not is_comment(line) and sum(numbers) > max(1, len(titles) / 2):
            break
        headings = [_heading(title) for title in titles]
        roles = [heading.role for heading in headings]
        if "value" in roles and len(roles) > 1 and (all(roles) or not is_comment(line)):
            header = index, separator, headings
            if all(roles) and not is_comment(line):
                break
    if header is None:
        raise InputError(
            f"{path}: neither an xFitter &Data namelist nor a header line with a column 'value', "
            "such as x,Q2,y,value,stat,uncor"
        )
    return header


def _heading(title: str) -> Heading:
    parts = _TITLE.fullmatch("_".join(title.split())) if len(title) <= 200 else None
    for role, pattern in _ROLES.items():
        if parts and (match := re.fullmatch(pattern, parts["stem"], re.IGNORECASE)):
            name = next(filter(None, match.groupdict().values()), "")
            name = name.lower().replace("^", "") if role == "variable" else name
            return Heading(title, role, name, bool(parts["percent"]), bool(parts["add"] or parts["late"]))
    return Heading(title, "")
