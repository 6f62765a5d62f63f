"""The `&Data` namelist of an xFitter file, in its older (CInfo) and current (TermInfo) form."""

import contextlib
import io
import re
import warnings
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError

from mcmcpdf.card.section import ONE_OR_MORE
from mcmcpdf.data.columns import numbered_lines
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted

MAX_HEADER_CHARACTERS = 200_000
MAX_HEADER_ENTRIES = 100_000

HEADER_START = re.compile(r"^[^\S\n]*[&$]data\b", re.IGNORECASE | re.MULTILINE)

_STRING_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|!.*""")
_GROUP_END = re.compile(r"/|[&$]end\b", re.IGNORECASE)
_REPEAT_OR_INDEX = re.compile(r"(?<![\d.])(\d+)\s*\*|\(\s*(\d+)\s*(?::\s*(\d+)\s*)?\)")

T = TypeVar("T")
Listed = Annotated[list[T], ONE_OR_MORE]
ColumnType = Annotated[
    Literal["bin", "sigma", "error", "dummy", "flag"],
    BeforeValidator(lambda given: str(given).strip().lower()),
]


class Header(BaseModel):
    """The options that are implemented. Any other is refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)

    name: str = ""
    indexdataset: int = 0
    reaction: str = ""
    ndata: PositiveInt
    ncolumn: PositiveInt
    columntype: Listed[ColumnType]
    columnname: Listed[str]
    percent: Listed[bool] = []
    systscales: Listed[Annotated[float, Field(gt=-1e6, lt=1e6)] | None] = []
    forceadditive: Literal[False] = False
    ninfo: int | None = None
    cinfo: Listed[str] = []
    datainfo: Listed[float] = []
    theorytype: Literal["expression"] = "expression"
    termtype: Literal["reaction"] = "reaction"
    termname: Listed[str] = []
    termsource: Listed[str] = []
    terminfo: Listed[str] = []
    theorexpr: str = ""


def split_file(path: Path, text: str) -> tuple[Header, list[tuple[int, str]]]:
    """The header, and the table's lines with their numbers."""
    start = HEADER_START.search(text)
    if start is None:
        raise InputError(f"{path}: no &Data namelist")
    first_line = text.count("\n", 0, start.start()) + 1
    lines = numbered_lines(path, text[start.start() :], first_line)
    groups: list[list[str]] = []
    table: list[tuple[int, str]] = []
    inside = False
    for number, raw in lines:
        line = raw.strip()
        if not line or line.startswith(("*", "!", "#")):
            continue
        if not inside and not table and line.startswith(("&", "$")):
            inside = True
            groups.append([])
        if inside:
            groups[-1].append(_STRING_OR_COMMENT.sub(lambda found: found[0] * (found[0][0] != "!"), line))
            bare = _STRING_OR_COMMENT.sub("", line)
            if len(groups) == 1 and ("'" in bare or '"' in bare):
                raise InputError(f"{path}, line {number}: a quote is not closed")
            inside = not _GROUP_END.search(bare)
        else:
            table.append((number, line.partition("!")[0]))
    if inside:
        raise InputError(f"{path}: the namelist {quoted(groups[-1][0].split()[0])} has no &End")
    for group in groups[1:]:
        if not group[0].lower().startswith("plotdesc", 1):
            raise InputError(f"{path}: the namelist {quoted(group[0].split()[0])} is not implemented")
    return _validate(path, _parse_namelist(path, "\n".join(groups[0]) + "\n")), table


def _parse_namelist(path: Path, text: str) -> dict[str, Any]:
    import f90nml

    if len(text) > MAX_HEADER_CHARACTERS:
        raise InputError(f"{path}: the &Data namelist is longer than {MAX_HEADER_CHARACTERS} characters")
    # f90nml builds whatever lists the repeat counts and indices ask for.
    bare = _STRING_OR_COMMENT.sub(" ", text)
    sizes = [float(size) for found in _REPEAT_OR_INDEX.findall(bare) for size in found if size]
    if max(sizes, default=0) > MAX_HEADER_ENTRIES or sum(sizes) > 10 * MAX_HEADER_ENTRIES:
        raise InputError(f"{path}: the &Data namelist has more than {MAX_HEADER_ENTRIES} entries")
    if stray := re.search(r"""[^\w\s=,.+\-&$/]""", _REPEAT_OR_INDEX.sub("", bare)):
        raise InputError(f"{path}: the &Data namelist has a stray {quoted(stray[0])}")
    parser = f90nml.Parser()
    parser.global_start_index = 1
    try:
        # It warns where it drops values, prints its state on errors, and raises many types.
        with warnings.catch_warnings(action="error"), contextlib.redirect_stdout(io.StringIO()):
            return dict(parser.reads(text)["data"])
    except Exception as error:
        raise InputError(f"{path}: the &Data namelist is not valid Fortran ({quoted(str(error))})") from None


def _validate(path: Path, entries: dict[str, Any]) -> Header:
    try:
        return Header.model_validate(entries)
    except ValidationError as error:
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        key = str(first["loc"][0])[:70]
        causes = {"extra_forbidden": "is not implemented", "missing": "is missing"}
        cause = causes.get(first["type"], f"cannot be {quoted(first['input'])}: {first['msg'].lower()}")
        raise InputError(f"{path}: the &Data option {key} {cause}") from None
