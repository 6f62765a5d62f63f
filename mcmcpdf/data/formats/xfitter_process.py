"""What an xFitter file measures, from either kind of header."""

from pathlib import Path
from typing import Any

from mcmcpdf.data.dataset import DisProcess
from mcmcpdf.data.formats.xfitter_header import Header
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import parse_number, quoted

# The older header's Reaction, as the current header's options.
_REACTIONS = {
    "nc e+-p": {"current": "NC"},
    "cc e+-p": {"current": "CC"},
    "nc e+-p charm": {"current": "NC", "flav": "c"},
    "nc e+-p beauty": {"current": "NC", "flav": "b"},
}
_TERM_SOURCES = {"use:hf_scheme_disnc": "NC", "use:hf_scheme_discc": "CC"}
_OLDER_NAMES = {"e charge": "echarge", "e polarity": "epolarity"}

# Each option's implemented values, and what they mean here.
_OPTIONS: dict[str, dict[Any, Any]] = {
    "current": {"NC": "NC", "CC": "CC"},
    "type": {"sigred": "reduced", "signonred": "differential", "f2": "F2"},
    "flav": {"incl": "all", "c": "charm", "b": "bottom"},
    "echarge": {1: 1, -1: -1},
    "epolarity": {0: 0},
}


def identify_process(path: Path, header: Header) -> tuple[DisProcess, float | None]:
    """The process, and the centre-of-mass energy if the header has it."""
    stated = _info_options(path, header) + (_term_options(path, header) if header.termsource else [])
    reaction = _REACTIONS.get(header.reaction.lower())
    if not header.termsource and (reaction is None or header.terminfo or header.theorexpr):
        raise InputError(
            f"{path}: Reaction {quoted(header.reaction)} without a TermSource is not implemented; "
            "known are 'NC e+-p', 'CC e+-p', 'NC e+-p charm' and 'NC e+-p beauty'"
        )
    options: dict[str, Any] = {}
    for key, value in stated + list((reaction or {}).items()):
        if options.setdefault(key, value) != value:
            raise InputError(
                f"{path}: the header gives {quoted(key)} as {quoted(options[key])} and as {quoted(value)}"
            )
    sqrt_s = options.pop("sqrt(s)", None)
    options.pop("yswimexp", None)  # a record of how the data were combined
    meaning = {"flav": "all"}
    for key, value in options.items():
        if value not in _OPTIONS.get(key, {}):
            cause = "polarised beams are" if key == "epolarity" else "this option is"
            raise InputError(f"{path}: {quoted(key)} = {quoted(value)}: {cause} not implemented")
        meaning[key] = _OPTIONS[key][value]
    for key, older in (("type", "reduced"), ("echarge", "e charge")):
        if key not in meaning:
            raise InputError(f"{path}: the header must give '{key}' in TermInfo or '{older}' in CInfo")
    current, quantity, charge, flavour = (meaning[key] for key in ("current", "type", "echarge", "flav"))
    arguments: Any = (current, quantity, charge, "proton", flavour)
    return DisProcess(*arguments), sqrt_s if isinstance(sqrt_s, float) else None


def _info_options(path: Path, header: Header) -> list[tuple[str, Any]]:
    if len(header.cinfo) != len(header.datainfo) or header.ninfo not in (None, len(header.cinfo)):
        raise InputError(f"{path}: CInfo and DataInfo must both have NInfo entries")
    options: list[tuple[str, Any]] = []
    for name, value in zip(map(str.lower, header.cinfo), header.datainfo, strict=True):
        if name == "reduced" and value in (0, 1):
            options.append(("type", "sigred" if value else "signonred"))
        else:
            options.append((_OLDER_NAMES.get(name, name), value))
    return options


def _term_options(path: Path, header: Header) -> list[tuple[str, Any]]:
    if header.termname != [header.theorexpr] or len(header.termsource) > 1 or len(header.terminfo) > 1:
        raise InputError(
            f"{path}: TheorExpr {quoted(header.theorexpr)} is not implemented; it must be the one TermName"
        )
    source = header.termsource[0]
    if source.lower() not in _TERM_SOURCES:
        raise InputError(
            f"{path}: TermSource {quoted(source)} is not implemented; "
            "known are 'use:hf_scheme_DISNC' and 'use:hf_scheme_DISCC'"
        )
    options: list[tuple[str, Any]] = [("current", _TERM_SOURCES[source.lower()])]
    for entry in filter(None, "".join(header.terminfo).lower().replace(" ", "").split(":")):
        key, _, value = entry.partition("=")
        number = parse_number(value)
        options.append((key, value if number is None else number))
    return options
