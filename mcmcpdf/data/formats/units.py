"""Cross sections in the units that tables name."""

import re

from mcmcpdf.data.dataset import DisProcess, GridProcess

_PICOBARNS = {"f": 1e-3, "p": 1.0, "n": 1e3, "μ": 1e6, "u": 1e6, "mu": 1e6, "m": 1e9}
_CROSS_SECTION = re.compile(rf"(?:({'|'.join(_PICOBARNS)})b|10-(\d\d)cm2)(.*)")
_OWN_UNITS = {"differential": "pb/GeV²", "differential_xy": "pb", "per_energy": "10^-38 cm²/GeV"}


def own_unit(process: DisProcess | GridProcess, of_values: str) -> str:
    """The unit of the predictions. A grid's is taken to be that of the values."""
    return _OWN_UNITS.get(process.quantity, "") if isinstance(process, DisProcess) else of_values


def conversion(unit: str, target: str) -> float | None:
    """What multiplies numbers in `unit` to give them in `target`, or None if the two do not compare."""
    (size, rest), (target_size, target_rest) = _in_picobarns(unit), _in_picobarns(target)
    return size / target_size if rest == target_rest else None


def _in_picobarns(unit: str) -> tuple[float, str]:
    """A unit's size, and its other factors in one spelling."""
    text = re.sub(r"\\(math)?rm|[\s^*{}$\\()]", "", unit.lower().replace("²", "2"))
    text = re.sub(r"[._]?gev-(\d)", r"/gev\1", text).replace("gev1", "gev").replace("_gev", "/gev")
    if match := _CROSS_SECTION.fullmatch(text):
        return _PICOBARNS[match[1]] if match[1] else 10.0 ** (36 - int(match[2])), f"pb{match[3]}"
    return 1.0, text
