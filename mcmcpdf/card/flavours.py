"""The one table of input flavours: the functions of x that a card gives at the starting scale.

A card chooses its flavours by name. The theory takes their values flavour after flavour, in the card's order.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from mcmcpdf.arrays import Array

# ∫ (q - q̄) dx in a proton.
NUMBER_SUMS = {"u": 2.0, "d": 1.0, "s": 0.0}


class PowerLaw(NamedTuple):
    """x f = A x^B (1-x)^C."""

    A: float
    B: float
    C: float

    def __call__(self, x: Array) -> Array:
        return self.A * x**self.B * (1 - x) ** self.C


@dataclass(frozen=True)
class InputFlavour:
    """One input function, and the partons that it adds to."""

    name: str
    partons: Mapping[str, int]
    typical: PowerLaw  # roughly its shape in the proton, near 2 GeV²
    envelope: PowerLaw  # a generous size, for judging which parts of an operator can be dropped
    follows: str | None = None  # in a card without this flavour, it equals that one

    @property
    def momentum_weight(self) -> int:
        """How often ∫ x f dx counts in the momentum sum."""
        return sum(self.partons.values())

    def net(self, quark: str) -> int:
        """How often ∫ f dx counts in the number sum of `quark`."""
        return self.partons.get(quark, 0) - self.partons.get(f"{quark}bar", 0)

    @property
    def is_valence(self) -> bool:
        """Whether it holds the proton's net quarks, so that ∫ f dx itself must converge."""
        return any(self.net(quark) and total for quark, total in NUMBER_SUMS.items())


# The slow fall leaves room for a sea that is as large as the valence quarks at large x.
_SEA_ENVELOPE = PowerLaw(0.15, -0.2, 2)

_TABLE = {
    flavour.name: flavour
    for flavour in (
        InputFlavour("g", {"g": 1}, PowerLaw(2, 0, 5), PowerLaw(1.5, -0.2, 2)),
        InputFlavour("uv", {"u": 1}, PowerLaw(4.4, 0.7, 3), PowerLaw(3, 0.6, 2)),
        InputFlavour("dv", {"d": 1}, PowerLaw(2.6, 0.7, 4), PowerLaw(1.5, 0.6, 2)),
        InputFlavour("ubar", {"u": 1, "ubar": 1}, PowerLaw(0.15, -0.15, 5), _SEA_ENVELOPE),
        InputFlavour("dbar", {"d": 1, "dbar": 1}, PowerLaw(0.15, -0.15, 5), _SEA_ENVELOPE),
        InputFlavour("s", {"s": 1}, PowerLaw(0.075, -0.15, 5), _SEA_ENVELOPE),
        InputFlavour("sbar", {"sbar": 1}, PowerLaw(0.075, -0.15, 5), _SEA_ENVELOPE, follows="s"),
        InputFlavour("c", {"c": 1, "cbar": 1}, PowerLaw(0.02, -0.15, 5), _SEA_ENVELOPE),
    )
}

# Every card has these.
DEFAULT_FLAVOURS = ("g", "uv", "dv", "ubar", "dbar", "s")
OPTIONAL_FLAVOURS = tuple(name for name in _TABLE if name not in DEFAULT_FLAVOURS)


def input_flavours(names: Sequence[str]) -> tuple[InputFlavour, ...]:
    """The rows of the table for a card with these flavours. Without `sbar`, `s` fills both s and s̄."""
    if not set(DEFAULT_FLAVOURS) <= set(names) <= _TABLE.keys() or len(set(names)) < len(names):
        raise ValueError(
            f"the input flavours are {', '.join(DEFAULT_FLAVOURS)} and optionally "
            f"{', '.join(OPTIONAL_FLAVOURS)}, each once; found {', '.join(names)}"
        )
    chosen = {name: _TABLE[name] for name in names}
    for absent in _TABLE.values():
        if absent.name not in chosen and absent.follows in chosen:
            leader = chosen[absent.follows]
            chosen[leader.name] = replace(leader, partons={**leader.partons, **absent.partons})
    return tuple(chosen.values())
