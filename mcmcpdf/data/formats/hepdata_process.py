"""What a HEPData table says of its deep-inelastic process, in its title and its reaction, `RE`."""

import re
from collections.abc import Sequence
from typing import Any

from mcmcpdf.card.data import SetSettings
from mcmcpdf.data.dataset import DisProcess
from mcmcpdf.data.dis import process_from_card
from mcmcpdf.data.formats.headings import Heading
from mcmcpdf.data.formats.hepdata import Series
from mcmcpdf.data.formats.hepdata_tables import plain_name
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted

_REACTION = re.compile(r"(?P<beam>\S+) (?P<target>\S+) -+> (?P<scattered>\S+) (?P<rest>.*)")
_BEAMS = {"E+": "e+", "E-": "e-", "MU+": "mu+", "MU-": "mu-", "NUMU": "nu", "NUMUBAR": "nubar"}
_TARGETS = {"P": "proton", "DEUT": "deuteron", "D": "deuteron"}
_OBSERVABLES = {
    "F2": r"f_?2_?([pdcb]|cc|bb)?(\(.*\))?",
    "FL": r"f_?l(\(.*\))?",
    "xF3": r"xf_?3(\(.*\))?",
    "reduced": r"sig(ma)?(_?r(ed)?|\((name=)?red(uced)?\))",
    "differential": r"d2\(?sig\)?/(dx/?dq2|dq2/?dx)",
}
_SPIN_OBSERVABLE = re.compile(r"x?g_?[12]\w?(\(.*\))?|a_?[12]\w?|asym.*")
_FLAVOURS = {"charm": r"charm|\bcq\b|^f_?2_?cc?\b", "bottom": r"bottom|beauty|\bbq\b|^f_?2_?bb?\b"}
_POLARISATION = re.compile(r"pol.*|p_?e")


def hepdata_process(chosen: Sequence[tuple[Series, Heading | None]], settings: SetSettings) -> DisProcess:
    """The one process of all the series, each with the card's heading for it, if there is one."""
    processes = [_process(series, heading is not None, settings) for series, heading in chosen]
    for process, (series, _) in zip(processes, chosen, strict=True):
        if vars(process) != vars(processes[0]):
            raise InputError(
                f"{series.path}: its columns or tables measure different things; make them two sets"
            )
    return processes[0]


def _process(series: Series, is_renamed: bool, settings: SetSettings) -> DisProcess:
    """The process that the file states, completed by the card.

    The card may contradict the file only for a column that it names as the value, or about the lepton,
    since tables of both charges often name one.
    """
    path, name = series.path, plain_name(series.title)
    qualifiers = {
        plain_name(key): " ".join(value.upper().split()) for key, value in series.qualifiers.items()
    }
    if _SPIN_OBSERVABLE.fullmatch(name):
        raise InputError(f"{path}: {quoted(series.title)} needs a polarised target, which is not implemented")
    stated = _stated(name, qualifiers.get("re", ""))
    for key, value in stated.items():
        given = getattr(settings, key)
        if given not in (None, value) and not is_renamed and key != "lepton":
            raise InputError(
                f"{path}: the file's {key} is {value}, but the card's is {given}; remove {key} from the card"
            )
    if "re" in qualifiers and "target" not in stated and not settings.target:
        raise InputError(
            f"{path}: say in the card what the target of {quoted(qualifiers['re'])} is, with target: proton, "
            "deuteron, deuteron/proton or {Z: 26, A: 56}"
        )
    for key, value in qualifiers.items():
        if _POLARISATION.fullmatch(key) and re.search("[1-9]", value) and settings.polarisation is None:
            raise InputError(
                f"{path}: the table has the qualifier {key} = {quoted(value)}; give the beam's polarisation "
                "in the card, from -1 to 1"
            )
    missing = {key: value for key, value in stated.items() if getattr(settings, key) is None}
    return process_from_card(path, settings.model_copy(update=missing))


def _stated(name: str, reaction: str) -> dict[str, Any]:
    """The card's keys, as far as the file settles them."""
    stated = {}
    for observable, pattern in _OBSERVABLES.items():
        if re.fullmatch(pattern, name):
            stated["observable"] = observable
    for flavour, pattern in _FLAVOURS.items():
        if re.search(pattern, f"{name} {reaction}", re.IGNORECASE):
            stated["flavour"] = flavour
    match = _REACTION.fullmatch(reaction)
    # Any other final state is not inclusive.
    if not match or (match["rest"] != "X" and "flavour" not in stated):
        return stated
    if match["beam"] in _BEAMS:
        stated["lepton"] = _BEAMS[match["beam"]]
    is_ratio = "/" in name and "observable" not in stated
    if match["target"] in _TARGETS and not is_ratio:
        stated["target"] = _TARGETS[match["target"]]
    return stated | {"current": "NC" if match["scattered"] == match["beam"] else "CC"}
