"""HEPData's tables, as its CSV and YAML downloads have them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import dropwhile, zip_longest
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from mcmcpdf.data.columns import MAX_SOURCES
from mcmcpdf.data.formats.delimited import (
    Row,
    content_lines,
    find_separator,
    is_comment,
    split_rows,
    with_decimal_points,
)
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import parse_number, quoted
from mcmcpdf.files.yaml_tree import parse_yaml

_YAML_START = re.compile(r"""^\s{0,8}["']?(in)?dependent_variables["']? *:""", re.MULTILINE)
_QUALIFIER = re.compile(r'^ *"?#: *\S', re.MULTILINE)
_CSV_SIGNS = re.compile(r'#: *(table_doi|data_file):| \+"?[,;\t]')
_METADATA = re.compile(r' *"?#: *(table_doi|name|description|data_file|keyword [^:]*):', re.IGNORECASE)


@dataclass
class Series:
    """One dependent variable. Each list has a cell for each row, as text."""

    path: Path
    title: str
    qualifiers: dict[str, str]  # what holds for all rows, such as the reaction or x
    places: list[str]  # where each row is, for messages
    values: list[str]
    variables: dict[str, list[str]] = field(default_factory=dict)  # a bin is "LOW TO HIGH"
    errors: dict[str, tuple[list[str], list[str]]] = field(default_factory=dict)  # up and down, by label


def is_hepdata(text: str) -> bool:
    """Whether a file's text is in one of HEPData's two formats."""
    return bool(_YAML_START.search(text) or (_QUALIFIER.search(text) and _CSV_SIGNS.search(text)))


def read_hepdata(path: Path, text: str) -> list[Series]:
    """The dependent variables of a file in either format."""
    found = _read_yaml(path, text) if _YAML_START.search(text) else _read_csv(path, text)
    if not found:
        raise InputError(f"{path}: this HEPData file holds no table")
    return found


def both_sides(symmetric: str) -> tuple[str, str]:
    """The up and down shifts of a symmetric error, whose sign is that of the first."""
    up = symmetric.strip().lstrip("+")
    return up, up[1:] if up.startswith("-") else f"-{up}"


def _distinct(labels: list[str]) -> list[str]:
    """A label that comes again is numbered: sys, sys_2."""
    counts: Counter[str] = Counter()
    distinct = []
    for label in labels:
        counts[label] += 1
        distinct.append(label if counts[label] == 1 else f"{label}_{counts[label]}")
    return distinct


def _read_csv(path: Path, text: str) -> list[Series]:
    """Each dependent variable is a block: lines of qualifiers that start with #:, a header, and rows."""
    lines = list(dropwhile(lambda line: not _QUALIFIER.match(line[1]), content_lines(path, text)))
    worded = [_has_only_words(line) for _, line in lines] + [False]
    headers = [index for index in range(len(lines)) if worded[index] and not worded[index + 1]]
    found = []
    for previous, header, following in zip([0, *headers], headers, [*headers[1:], len(lines)], strict=False):
        separator = find_separator(lines[header][1])
        qualifiers: dict[str, str] = {}
        for number, line in lines[previous:header]:
            if _QUALIFIER.match(line) and not _METADATA.match(line):
                bare = number, line.replace("#:", "", 1)
                for _, cells in split_rows(path, [bare], separator if separator in line else ","):
                    qualifiers |= {cells[0]: cells[-1]} if len(cells) > 1 else {}
        below = [lines[index] for index in range(header + 1, following) if not worded[index]]
        rows = split_rows(path, [lines[header], *below], separator)
        found.append(_csv_series(path, qualifiers, rows[0][1], with_decimal_points(rows[1:])))
    return found


def _has_only_words(line: str) -> bool:
    """Whether a line is a header or a title: no comment, and no cell of it is a number."""
    cells = re.split(r"[,;\t|]", re.sub(r'"[^"]*[a-df-z][^"]*"|"', "", line))
    has_number = any(parse_number(cell.strip()) is not None for cell in cells)
    return not has_number and not is_comment(line) and bool(re.search(r"[^\W\d]", line))


def _csv_series(path: Path, qualifiers: dict[str, str], titles: list[str], rows: list[Row]) -> Series:
    """The columns are the independent variables, the dependent one, and each error's two sides."""
    for number, cells in rows:
        if len(cells) > len(titles):
            raise InputError(
                f"{path}, line {number}: {len(cells)} filled columns, but the header has {len(titles)}"
            )
    columns = [
        [cells[index] if index < len(cells) else "" for _, cells in rows] for index in range(len(titles))
    ]
    ups, downs = (
        [index for index, title in enumerate(titles) if title.endswith(f" {sign}")] for sign in "+-"
    )
    for up, down in zip_longest(ups, downs):
        if up is None or down is None or titles[up][:-1] != titles[down][:-1]:
            lone = quoted(titles[down if up is None else up])
            raise InputError(
                f"{path}: the column {lone} lacks its other side; HEPData has a + and a - for each error"
            )
    # The dependent variable stands beside its errors, or else last.
    value = len(titles) - 1 if not ups else min(ups + downs) - 1 if min(ups + downs) else max(ups + downs) + 1
    if value == len(titles):
        raise InputError(f"{path}: a table has errors but no values")
    places = [f"{path}, line {number}" for number, _ in rows]
    series = Series(path, titles[value], qualifiers, places, columns[value])
    taken = {value, *ups, *downs}
    independent = {title: columns[index] for index, title in enumerate(titles) if index not in taken}
    for title, cells in independent.items():
        name, _, edge = title.rpartition(" ")
        if edge.upper() not in ("LOW", "HIGH"):
            series.variables[title] = cells
        elif edge == "LOW" and name not in independent and f"{name} HIGH" in independent:
            series.variables[name] = list(map("{} TO {}".format, cells, independent[f"{name} HIGH"]))
    labels = _distinct([titles[up][:-1].strip() for up in ups])
    series.errors = {
        label: (columns[up], columns[down]) for label, up, down in zip(labels, ups, downs, strict=True)
    }
    return series


class _Model(BaseModel):
    model_config = ConfigDict(defer_build=True)  # so that importing this module is quick


class _Header(_Model):
    name: str
    units: str = ""

    @property
    def title(self) -> str:
        return f"{self.name} [{self.units}]" if self.units else self.name


class _Qualifier(_Header):
    value: str


class _Sides(_Model):
    plus: str
    minus: str


class _Error(_Model):
    label: str = ""
    symerror: str = ""
    asymerror: _Sides | None = None

    @property
    def sides(self) -> tuple[str, str]:
        if self.asymerror:
            return self.asymerror.plus, self.asymerror.minus
        return both_sides(self.symerror)


class _Cell(_Model):
    value: str = ""
    low: str = ""
    high: str = ""
    errors: list[_Error] = []


class _Variable(_Model):
    header: _Header
    qualifiers: list[_Qualifier] = []
    values: list[_Cell]


class _File(_Model):
    independent_variables: list[_Variable] = []
    dependent_variables: list[_Variable]


def _read_yaml(path: Path, text: str) -> list[Series]:
    try:
        file = _File.model_validate(parse_yaml(path, text))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:200]
        raise InputError(f"{path}: not a HEPData table: {place}: {first['msg'].lower()}") from None
    variables = {
        one.header.title: [cell.value or f"{cell.low} TO {cell.high}" for cell in one.values]
        for one in file.independent_variables
    }
    return [_yaml_series(path, dependent, variables) for dependent in file.dependent_variables]


def _yaml_series(path: Path, dependent: _Variable, variables: dict[str, list[str]]) -> Series:
    title, points = dependent.header.title, len(dependent.values)
    for name, cells in variables.items():
        if len(cells) != points:
            raise InputError(
                f"{path}: {quoted(name)} has {len(cells)} values, but {quoted(title)} has {points}"
            )
    qualifiers = {one.title: one.value for one in dependent.qualifiers}
    places = [f"{path}, row {row + 1}" for row in range(points)]
    series = Series(path, title, qualifiers, places, [cell.value for cell in dependent.values], variables)
    for row, cell in enumerate(dependent.values):
        for label, error in zip(
            _distinct([one.label or "error" for one in cell.errors]), cell.errors, strict=True
        ):
            if label not in series.errors:
                if len(series.errors) == MAX_SOURCES:
                    raise InputError(f"{path}: more than the limit of {MAX_SOURCES} sources of error")
                series.errors[label] = [""] * points, [""] * points
            up, down = series.errors[label]
            up[row], down[row] = error.sides
    return series
