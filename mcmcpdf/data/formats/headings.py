"""The titles of a table's columns, and what they mean.

A title is a role, perhaps a name, and marks for a unit, a side or a treatment: `corr_lumi_up (%)`. Whatever
looks like a mark is understood or refused, and never left in a source's name.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mcmcpdf.errors import InputError
from mcmcpdf.files.text import nearest, quoted, substitute

MAX_TITLE_CHARACTERS = 1000
ERROR_ROLES = ("statistical", "uncorrelated", "correlated", "total")
NOT_KNOWN = (
    "is not known; use x, Q2, y, bin_NAME, value, stat, uncor (uncorrelated), corr_NAME (correlated) "
    "or ignore"
)

_MOST_MARKS, _LONGEST_MARK = 8, 40  # outside brackets, and in characters
_ERROR = r"(_?(err(or)?|unc(ertainty)?)\.?)?"
_ROLES = {
    "value": r"value|data|sigma|sigma_?r(ed)?|(?P<name>f_?2|f_?l|xf_?3)",
    "variable": r"(?P<name>x|y|q(\^|\*\*)?2|eta|pt|m2|mass)(_?[(\[]?gev(\^|\*\*)?2?[)\]]?)?|bin_(?P<own>\w+)",
    "polarisation": r"pol(ari[sz]ation)?",
    "statistical": rf"stat(istical|\.)?{_ERROR}",
    "uncorrelated": r"(?P<name>uncor[\w.{}-]*)",
    "total": rf"err(or)?|total{_ERROR}",
    "correlated": r"corr?(?:elated)?_(?P<name>[^:%]+)",
    "ignored": r"(ignore|note|comment|remark).*",
}
# The fields of a Heading that each mark sets.
_MARKS: dict[str, dict[str, Any]] = {
    r"%|per[ _-]?cent(age|s)?|pct|pcnt|perc|pc|prc": {"percent": 1.0},
    r"‰|per[ _-]?mil(le?)?": {"percent": 0.1},
    r"ppm": {"percent": 1e-4},
    r"abs(olute)?": {"absolute": True},
    r"rel(ative)?|frac(tion(al)?)?": {"relative": True},
    r"±|\+/?-": {},
    r"\+|up(wards?)?|plus|↑": {"side": "up"},
    r"-|down(wards?)?|dn|dwn|minus|↓": {"side": "down"},
}
_MARK = "|".join(_MARKS)
_UNIT = r"(?:[fpnμum]b|[kmgt]ev)(?:[\s/^*_-]*(?:[kmgt]ev|\d))*"
_GAP = r"[\s_.,/-]"
_LAST_MARK = re.compile(
    rf"(?:{_GAP}+(?:in{_GAP}+)?(?P<word>{_MARK}|{_UNIT})|(?P<joined>\+/?-|[-+±↑↓]|pct|percent|(?-i:Up|Down|Dn)))\.?$",
    re.IGNORECASE,
)
_FIRST_MARK = re.compile(rf"(?:(?P<joined>\+/?-|[-+±])|(?P<word>{_MARK}){_GAP})", re.IGNORECASE)
_ENCLOSED = re.compile(
    r"[(\[](?!\d+[)\]])((?:[^()\[\]]|\([^()]*\))*)[)\]]|(?:(?<![a-z])in\s*)?([%‰])", re.IGNORECASE
)
_TREATMENT = re.compile(r"\s*:\s*(add|theory)(?![a-z])", re.IGNORECASE)
_LITERAL_NAME = re.compile(r"(?<=_)\{(.+)\}")
# A mark inside a name, a multiple such as x100 or 1e-3, or a coverage such as 2sigma or 90CL.
_MARK_IN_NAME = re.compile(
    rf"(?<![a-z0-9])(?![-+]\w)({_MARK}|{_UNIT}|x10+|\d+e[-+]\d+|\d+_?(sigma|σ|cl))(?![a-z0-9])|[*×^]",
    re.IGNORECASE,
)
# Two names that differ only in these may be the sides of one source, or two sources.
_VAGUE_SIDES = [
    (re.compile(rf"(?<![a-z]){up}(?![a-z])"), down)
    for up, down in map(
        str.split,
        [
            "hi lo",
            "high low",
            "upper lower",
            "pos neg",
            "positive negative",
            "max min",
            "p m",
            "u d",
            r"\+1 -1",
        ],
    )
] + [(re.compile("up$"), "down"), (re.compile("up$"), "dn"), (re.compile("plus$"), "minus")]


@dataclass(frozen=True)
class Heading:
    """What a column holds."""

    title: str
    stem: str = ""  # the title without its marks
    role: str = ""  # a key of _ROLES, or "" if unknown
    name: str = ""  # of a variable, a structure function or a source of error
    is_literal: bool = False  # the name stood in braces, so no part of it is a mark
    side: str = ""  # "up", "down", or "" for both
    percent: float = 0.0  # how many percent of the value a 1 in this column is; 0 if it is not relative
    absolute: bool = False  # the title says so
    relative: bool = False  # the title says so, perhaps without saying in what
    unit: str = ""  # any other text in brackets, or a physical unit
    additive: bool = False
    theoretical: bool = False


def parse_heading(title: str) -> Heading:
    """The meaning of a title. `check_headings` refuses those that it leaves in doubt."""
    text = _tidy(title)
    heading = _with_role(Heading(title), text)
    if heading.role in ("variable", "ignored"):
        return heading
    literal = _LITERAL_NAME.search(text)
    stem, marks = _split_marks(_LITERAL_NAME.sub("{}", text))
    heading = _with_role(Heading(title, **marks), stem)
    if literal and heading.name.endswith("{}"):
        return replace(heading, name=heading.name[:-2] + literal[1], is_literal=True)
    return heading


def _tidy(title: str) -> str:
    return " ".join(title[:MAX_TITLE_CHARACTERS].split()).translate(str.maketrans("−–", "--"))


def _with_role(heading: Heading, stem: str) -> Heading:
    for role, pattern in _ROLES.items():
        if match := re.fullmatch(pattern, stem.replace(" ", "_"), re.IGNORECASE):
            name = next(filter(None, match.groupdict().values()), "")
            name = name if role == "correlated" else re.sub(r"[*^]", "", name.lower())
            return replace(heading, stem=stem, role=role, name=name)
    return replace(heading, stem=stem)


def _split_marks(text: str) -> tuple[str, dict[str, Any]]:
    """The text without the marks in brackets and at its ends, and the fields that they set."""
    marks: dict[str, Any] = {}

    def note(words: str) -> str:
        parts = [words] if _meaning(words) is not None else re.findall(r"[%‰]|[^\s,.%‰]+", words)
        meanings = [_meaning(part) for part in parts if part.lower() != "in"]
        understood = [meaning for meaning in meanings if meaning is not None]
        for meaning in understood if len(understood) == len(meanings) else [{"unit": words}]:
            # A contradiction counts as an unknown unit, and so is refused.
            clashes = any(marks.get(key, value) != value for key, value in meaning.items())
            marks.update({"unit": words} if clashes else meaning)
        return " "

    for treatment in _TREATMENT.findall(text):
        marks["additive" if treatment.lower() == "add" else "theoretical"] = True
    text = _ENCLOSED.sub(lambda found: note(found[1] or found[2] or ""), _TREATMENT.sub(" ", text))
    for _ in range(_MOST_MARKS):
        text = text.strip(" _/,")
        if not (
            found := _LAST_MARK.search(text, max(0, len(text) - _LONGEST_MARK)) or _FIRST_MARK.match(text)
        ):
            break
        note(found["word"] or found["joined"])
        text = text[: found.start()] + text[found.end() :]
    return " ".join(text.split()), marks


def _meaning(word: str) -> dict[str, Any] | None:
    return next((fields for mark, fields in _MARKS.items() if re.fullmatch(mark, word, re.IGNORECASE)), None)


def check_headings(place: str, headings: Sequence[Heading]) -> None:
    """Refuse titles that could be read in two ways."""
    errors = [heading for heading in headings if heading.role in ERROR_ROLES]
    names = {heading.name.lower(): heading for heading in errors if not heading.is_literal}
    in_braces = "if that is part of the name, put the name in braces, as in corr_{NAME}"
    for heading in errors:
        column = f"{place}: column {quoted(heading.title)}"
        if heading.relative and not heading.percent:
            raise InputError(
                f"{column} is relative, but to what scale? Give it in percent, marked (%); {in_braces}"
            )
        if heading.absolute and heading.percent:
            raise InputError(f"{column} cannot be both absolute and relative")
        if not heading.is_literal and (mark := _MARK_IN_NAME.search(heading.name)):
            raise InputError(
                f"{column}: {quoted(mark[0])} looks like a unit or a side. Understood are %, per mille, ppm, "
                f"up and down at the title's end; {in_braces}"
            )
    for name, heading in names.items():
        for up, down in _VAGUE_SIDES:
            if (other := up.sub(down, name)) != name and other in names:
                raise InputError(
                    f"{place}: columns {quoted(heading.title)} and {quoted(names[other].title)} look like "
                    f"the two sides of one error. If so, end them in _up and _down; {in_braces}"
                )


class Renaming:
    """A set's `columns`: the card's titles for those of its files."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        # Whole titles come before patterns.
        self._columns = dict(sorted(columns.items(), key=lambda entry: "*" in entry[0].replace("**", "")))
        self._unused = dict.fromkeys(columns)
        self._titles: dict[str, None] = {}

    def __call__(self, *titles: str) -> Heading | None:
        """The card's heading for a column that goes by these titles, if it has one.

        The card may leave out the marks of the file's title, which then carry over.
        """
        self._titles.setdefault(titles[0])
        if not self._columns:
            return None
        stem, marks = _split_marks(_tidy(titles[0]))
        for old, new in self._columns.items():
            for text in (stem, *titles):
                if (title := substitute(text, old, new)) is not None:
                    self._unused.pop(old, None)
                    return _inherit(parse_heading(title), Heading(titles[0], **marks), new)
        return None

    def check_used(self, path: Path) -> None:
        """Refuse an entry that fits no column, which is most likely a slip."""
        for old in self._unused:
            known = ", ".join(map(quoted, list(self._titles)[:12]))
            like = (
                f"the nearest is {quoted(nearest(old, self._titles))}"
                if len(self._titles) > 12
                else f"it has {known}"
            )
            raise InputError(
                f"{path}: the card's columns names {quoted(old)}, which is no column here; {like}"
            )


def _inherit(new: Heading, own: Heading, given: str) -> Heading:
    if not new.role:
        raise InputError(f"the card's columns calls {quoted(own.title)} {quoted(given)}, which {NOT_KNOWN}")
    states_scale = new.percent or new.absolute or new.unit
    # Round brackets may hold any remark, as in F2(R=0).
    is_unit = f"[{own.unit}]" in own.title or re.search(
        rf"(?<![a-z]){_UNIT}(?![a-z])", own.unit, re.IGNORECASE
    )
    return replace(
        new,
        title=own.title,
        side=new.side or (own.side if new.role in ERROR_ROLES and not new.is_literal else ""),
        percent=new.percent if states_scale else own.percent,
        unit=own.unit if is_unit and not states_scale else new.unit,
        additive=new.additive or own.additive,
    )
