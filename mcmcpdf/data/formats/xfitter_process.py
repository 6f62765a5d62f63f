"""What an xFitter file measures, from either kind of header."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mcmcpdf.data.dataset import DisProcess
from mcmcpdf.data.dis import check_process, on_nucleus
from mcmcpdf.data.formats.xfitter_header import Header
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import parse_number, quoted

# The older header's Reaction, as the current header's options.
_REACTIONS: dict[str, dict[str, Any]] = {
    "NC e+-p": {"current": "NC"},
    "CC e+-p": {"current": "CC"},
    "muon p": {"current": "NC"},
    "NC e+-p charm": {"current": "NC", "flav": "c"},
    "NC e+-p beauty": {"current": "NC", "flav": "b"},
    "NC e+-p F2": {"current": "NC", "type": "f2"},
    "NC e+-p FL": {"current": "NC", "type": "fl"},
    "neutrino+p CC": {"current": "CC", "neutrino": 1},
    "antineutrino+p CC": {"current": "CC", "neutrino": -1},
}
_TERM_SOURCES = {"use:hf_scheme_disnc": "NC", "use:hf_scheme_discc": "CC"}
_OLDER_NAMES = {"e charge": "echarge", "e polarity": "epolarity"}
# A record of how the data were combined, and errors of the polarisation, which count in xFitter only where
# the steering adds parameters for them.
_WITHOUT_EFFECT = ("yswimexp", "pol err unc", "pol err corlpol", "pol err cortpol")
_NUMBERS = ("sqrt(s)", "epolarity", "a1", "z1", "a2", "z2")

# Each option's implemented values, and what they mean here.
_OPTIONS: dict[str, dict[Any, Any]] = {
    "current": {"NC": "NC", "CC": "CC"},
    "type": {"sigred": "reduced", "signonred": "differential", "f2": "F2", "fl": "FL"},
    "reduced": {1: "reduced", 0: "differential"},
    "flav": {"incl": "all", "c": "charm", "b": "bottom"},
    "echarge": {1: 1, -1: -1, 0: 0},
    "neutrino": {1: 1, -1: -1},
    "ratio": {0: False, 1: True},
    "pernucleus": {0: False},
    "theoryunit": {1: 1},
}


def identify_process(path: Path, header: Header) -> tuple[DisProcess, float | None]:
    """The process, and the centre-of-mass energy if the header has it."""
    options = _options(path, header)
    # xFitter's defaults: the reduced cross section in NC, and d²σ/dx dQ² in CC.
    by_flag = options.get("reduced", "reduced" if options["current"] == "NC" else "differential")
    quantity = options.get("type", by_flag)
    if "reduced" in options and quantity not in (by_flag, "F2", "FL"):
        raise InputError(f"{path}: the header's 'type' and 'reduced' contradict each other")
    process = DisProcess(
        options["current"],
        quantity,
        options.get("echarge", 0),
        flavour=options.get("flav", "all"),
        polarisation=options.get("epolarity", 0.0),
    )
    if "neutrino" in options:
        if quantity != "differential":
            raise InputError(
                f"{path}: for neutrinos only the cross section d²σ/dx dy is implemented: 'reduced' 0"
            )
        # The files give 'e charge' -1 for both beams.
        process = replace(
            process, quantity="differential_xy", lepton_charge=options["neutrino"], neutrino=True
        )
    process = _with_target(path, process, options)
    check_process(path, process)
    return process, options.get("sqrt(s)")


def _options(path: Path, header: Header) -> dict[str, Any]:
    """All that the header says of the process, by the current header's keys and in the words used here."""
    stated = _info_options(path, header) + (_term_options(path, header) if header.termsource else [])
    reaction = {name.lower(): implied for name, implied in _REACTIONS.items()}.get(header.reaction.lower())
    if not header.termsource and (reaction is None or header.terminfo or header.theorexpr):
        raise InputError(
            f"{path}: Reaction {quoted(header.reaction)} without a TermSource is not implemented; "
            f"known are {', '.join(map(repr, _REACTIONS))}"
        )
    options: dict[str, Any] = {}
    for key, value in stated + list((reaction or {}).items()):
        if options.setdefault(key, value) != value:
            raise InputError(
                f"{path}: the header gives {quoted(key)} as {quoted(options[key])} and as {quoted(value)}"
            )
    meanings = {}
    for key, value in options.items():
        if value in _OPTIONS.get(key, {}):
            meanings[key] = _OPTIONS[key][value]
        elif key in _NUMBERS and isinstance(value, float):
            meanings[key] = value
        elif key not in _WITHOUT_EFFECT:
            raise InputError(f"{path}: {quoted(key)} = {quoted(value)}: this option is not implemented")
    return meanings


def _with_target(path: Path, process: DisProcess, options: dict[str, Any]) -> DisProcess:
    """Z1 and A1 give the target, and in a ratio Z2 and A2 that of the denominator."""
    first, second = ((options.get(f"z{which}", 1), options.get(f"a{which}", 1)) for which in "12")
    if not options.get("ratio"):
        if ("z1" in options) != ("a1" in options) or not 0 <= first[0] <= first[1] or first[1] < 1:
            raise InputError(f"{path}: a target needs both A1 and Z1, with Z1 from 0 to A1")
        return on_nucleus(process, *first)
    if (first, second) != ((1, 2), (1, 1)):
        raise InputError(
            f"{path}: a ratio of nuclei measures nuclear PDFs; only deuteron over proton is implemented"
        )
    return replace(process, target="deuteron/proton")


def _info_options(path: Path, header: Header) -> list[tuple[str, Any]]:
    """CInfo's options. Spare numbers, or too large an NInfo, mean nothing to xFitter either."""
    names = [name.lower() for name in header.cinfo]
    if len(header.datainfo) < len(names):
        raise InputError(f"{path}: CInfo has {len(names)} entries, but DataInfo only {len(header.datainfo)}")
    # xFitter would skip the entries beyond NInfo, which changes nothing only if they are zero.
    for name, value in list(zip(names, header.datainfo, strict=False))[header.ninfo or len(names) :]:
        if value or name == "reduced":
            raise InputError(
                f"{path}: NInfo is {header.ninfo}, so xFitter would skip {quoted(name)}; mend the count"
            )
    return [
        (_OLDER_NAMES.get(name, name), value) for name, value in zip(names, header.datainfo, strict=False)
    ]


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
