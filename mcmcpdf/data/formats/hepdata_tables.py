"""What HEPData's titles, labels and qualifiers mean. What the format leaves open, the card says."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.data.columns import to_numbers
from mcmcpdf.data.dataset import own_prefix
from mcmcpdf.data.formats.headings import ERROR_ROLES, Heading, Renaming, parse_heading
from mcmcpdf.data.formats.hepdata import Series, both_sides
from mcmcpdf.data.formats.table import Column, Table
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import parse_number, quoted

_MISSING = ("", "-", "--", "null", "~")
_SHOWN = 6  # entries of the card that a message spells out
_VARIABLES = {
    "x": r"x(_?b(j(orken)?)?)?",
    "q2": r"q2",
    "y": r"y(_?bj)?",
    "sqrt(s)": r"sqrt\(?s\)?",
}
# Qualifiers that tell the bins of one measurement apart, and not two measurements.
_KINEMATIC = re.compile("|".join([*_VARIABLES.values(), "w2?", "nu", "[pe](lab|beam)?"]))
_NUMBER = r"[-+]?[\d.]+(?:e[-+]?\d+)?"
_RANGE = re.compile(rf"({_NUMBER})(?:\s*(?:to|-)\s*({_NUMBER}))?(?:\s*gev[\s^*]*2?)?", re.IGNORECASE)
_CORRELATED = re.compile(r"corr?(elated)?\.?", re.IGNORECASE)
_SIZE_IN_WORDS = re.compile(r"(?<![\w.])\d+(\.\d*)? ?(%|pct|per ?cent)", re.IGNORECASE)
_SYSTEMATIC = re.compile(r"^sys(t(ematic)?)?[\s,_.]+(?=\S)", re.IGNORECASE)


def plain_name(title: str) -> str:
    """A title in lower case, without its unit and LaTeX: `$Q^{2}$ [GeV^2]` becomes `q2`."""
    return re.sub(r"\[.*\]|\\(math)?rm|\\text|[\s$\\{}^*]", "", title.lower())


def measured_series(found: Sequence[Series], renaming: Renaming) -> list[tuple[Series, Heading | None]]:
    """Those that hold the measurement, each with the card's heading for it, if there is one."""
    labels = _labels(found)
    headings = [renaming(series.title, label) for series, label in zip(found, labels, strict=True)]
    chosen = [index for index, heading in enumerate(headings) if heading and heading.role == "value"]
    if not chosen:
        chosen = [index for index, heading in enumerate(headings) if heading is None]
        choices = list(dict.fromkeys(labels[index] for index in chosen or range(len(found))))
        if len(choices) > 1 or not chosen:
            lines = " or ".join(f"columns: {{{_in_yaml(label)}: value}}" for label in choices[:_SHOWN])
            raise InputError(
                f"{found[0].path}: say in the card which column is the measurement, with {lines}"
            )
    for series, heading in zip(found, headings, strict=True):
        if heading and heading.role not in ("value", "ignored"):
            _join(series, heading, [found[index] for index in chosen if found[index].path == series.path])
    return [(found[index], headings[index]) for index in chosen]


def _join(series: Series, heading: Heading, measured: Sequence[Series]) -> None:
    """Some tables give an error or a variable as a dependent variable of its own."""
    if len(measured) != 1 or len(measured[0].values) != len(series.values):
        raise InputError(
            f"{series.path}: {quoted(series.title)} can serve as an error or a variable only beside one "
            "column of values"
        )
    if heading.role in ERROR_ROLES:
        sides = [both_sides(cell) for cell in series.values]
        measured[0].errors[series.title] = [up for up, _ in sides], [down for _, down in sides]
    else:
        measured[0].variables[series.title] = series.values


def _labels(found: Sequence[Series]) -> list[str]:
    """Each one's title, with the qualifiers in which it differs from others of that title."""
    values: dict[tuple[object, ...], set[str]] = {}

    def group(series: Series, name: str) -> tuple[object, ...]:
        # Between files, remarks and settings differ freely. Only the reaction must not.
        return series.title, name, plain_name(name) == "re" or series.path

    for series in found:
        for name, value in series.qualifiers.items():
            if not _KINEMATIC.fullmatch(plain_name(name)):
                values.setdefault(group(series, name), set()).add(value)
    return [
        ", ".join(
            [series.title]
            + [
                f"{name} = {value}"
                for name, value in series.qualifiers.items()
                if len(values.get(group(series, name), ())) > 1
            ]
        )
        for series in found
    ]


def to_tables(
    chosen: Sequence[tuple[Series, Heading | None]], renaming: Renaming, is_dis: bool, set_name: str
) -> list[Table]:
    """The filled rows of each series, with headings as a user's own table has them."""
    meanings = _error_headings([series for series, _ in chosen], renaming, set_name)
    tables = []
    for series, given in chosen:
        rows = [row for row, cell in enumerate(series.values) if cell.strip() not in _MISSING]
        own = parse_heading(series.title)
        # HEPData puts units in square brackets, and what was assumed in round ones: F2(R=0).
        unit = "".join(re.findall(r"\[(.*)\]", series.title))
        value = given or replace(own, role="value", name="", side="", unit=unit, relative=False)
        if not rows:
            continue
        columns = [Column(value, _numbers(series, series.title, series.values, rows))]
        columns += _variable_columns(series, rows, renaming, is_dis)
        for label, (up, down) in series.errors.items():
            heading = meanings[label]
            # A label such as "JES up" makes its error one side of a pair.
            for side, cells in [(heading.side, up)] if heading.side else [("up", up), ("down", down)]:
                if heading.role != "ignored":
                    columns.append(_error_column(series, replace(heading, side=side), cells, rows))
        tables.append(Table(series.path, columns))
    if not tables:
        raise InputError(f"{chosen[0][0].path}: every value of {quoted(chosen[0][0].title)} is missing")
    return tables


def _numbers(series: Series, title: str, cells: Sequence[str], rows: list[int]) -> Array:
    try:
        return to_numbers([cells[row] for row in rows], "")
    except InputError:
        # Again, to name the row.
        return np.concatenate([to_numbers([cells[row]], series.places[row], [title]) for row in rows])


def _error_column(series: Series, heading: Heading, cells: list[str], rows: list[int]) -> Column:
    bare = ["0" if cell.strip() in _MISSING else cell.rstrip("% ") for cell in cells]
    in_percent = np.array([cells[row].rstrip().endswith("%") for row in rows])
    # Where some cells say %, the others are absolute.
    heading = replace(heading, percent=0.0) if in_percent.any() else heading
    return Column(heading, _numbers(series, heading.title, bare, rows), in_percent)


def _centre(cell: str) -> str:
    """The middle of a bin such as "0.1 TO 0.2" or "0.1-0.2". Anything else stays as it is."""
    match = _RANGE.fullmatch(cell.strip())
    edges = [parse_number(edge) for edge in match.groups() if edge] if match else []
    numbers = [edge for edge in edges if edge is not None]
    return repr(sum(numbers) / len(numbers)) if edges and numbers == edges else cell


def _variable_columns(series: Series, rows: list[int], renaming: Renaming, is_dis: bool) -> list[Column]:
    """The independent variables, and the qualifiers that stand in for those that the rows lack."""
    constant = {name: [value] * len(series.values) for name, value in series.qualifiers.items()}
    columns: dict[str, Column] = {}
    for title, cells in [*series.variables.items(), *constant.items()]:
        name = next(
            (name for name, known in _VARIABLES.items() if re.fullmatch(known, plain_name(title))), ""
        )
        heading = renaming(title)
        # A qualifier may well share its name with an error, as a remark called SYS does.
        if heading is None or (
            heading.role not in ("variable", "polarisation", "ignored") and title in constant
        ):
            if name == "sqrt(s)" and not all(parse_number(cells[row]) for row in rows):
                continue  # a range of energies gives no y
            if not is_dis:
                # Only cuts and plots use these, so any that are numbers will do.
                is_numeric = all(parse_number(_centre(cells[row])) is not None for row in rows)
                name = "_".join(re.findall(r"\w+", plain_name(title))) * (is_numeric and name != "sqrt(s)")
            unit = "".join(re.findall(r"\[(.*)\]", title))
            heading = Heading(title, role="variable" if name else "ignored", name=name, unit=unit)
        if heading.role != "ignored" and (key := heading.name or heading.role) not in columns:
            columns[key] = Column(heading, _numbers(series, title, list(map(_centre, cells)), rows))
    return list(columns.values())


def _error_headings(chosen: Sequence[Series], renaming: Renaming, set_name: str) -> dict[str, Heading]:
    """The meaning of each label, from the card or else from the label itself."""
    labels = list(dict.fromkeys(label for series in chosen for label in series.errors))
    if not labels:
        raise InputError(f"{chosen[0].path}: {quoted(chosen[0].title)} has no errors")
    headings, unknown = {}, []
    for label in labels:
        # The 3 PCT of "a normalisation of 3 PCT" describes the error, and is not the unit of its cells.
        bare = _SIZE_IN_WORDS.sub("", label)
        heading = renaming(bare, label)
        if heading is None:
            heading = replace(parse_heading(_SYSTEMATIC.sub("", bare)), title=label)
            if _CORRELATED.fullmatch(heading.stem):
                name = f"{own_prefix(set_name)}correlated"
                heading = replace(heading, role="correlated", name=name, is_literal=True)
            if heading.role not in ERROR_ROLES or (heading.role == "total" and len(labels) > 1):
                unknown.append(label)
        headings[label] = heading
    if unknown:
        entries = ", ".join(
            f"{_in_yaml(label)}: {_suggestion(label, number)}"
            for number, label in enumerate(unknown[:_SHOWN], 1)
        )
        more = f" and so on for {len(unknown) - _SHOWN} more, or with a * for all" * (len(unknown) > _SHOWN)
        raise InputError(
            f"{chosen[0].path}: the file does not say whether each error is correlated between points. Call "
            "each uncor, corr_NAME or ignore in the set's entry of the card, as in columns: "
            f"{{{entries}}}{more}"
        )
    return headings


def _suggestion(label: str, number: int) -> str:
    if re.search(r"norm|lumi", label, re.IGNORECASE):
        return f"corr_norm{number}"
    if re.search(r"tot", label, re.IGNORECASE):
        return "ignore"
    return "uncor" if number == 1 else f"uncor_{number}"


def _in_yaml(title: str) -> str:
    """A title as the card's columns would have it. A * ends one that is long."""
    title = " ".join(title.split())
    return json.dumps(title if len(title) <= 70 else title[:60].partition("*")[0] + "*", ensure_ascii=False)
