"""The flavour basis, and linear maps that mix flavours and convolve in x.

Arrays over flavours have the shape (CHANNELS, batch, nodes). The channels are the gluon, then q + q̄ and then
q - q̄ for d, u, s, c, b, t. The same layout holds PDFs and *rows*: the weights that an observable gives them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.flavours import input_flavours
from mcmcpdf.errors import InputError

QUARKS = ("d", "u", "s", "c", "b", "t")

CHANNELS = 13
GLUON = np.eye(CHANNELS)[:, :1]
PLUS = np.eye(CHANNELS)[:, 1:7]
MINUS = np.eye(CHANNELS)[:, 7:]


def heavier_than(nf: int) -> Array:
    """Which channels belong to the quarks beyond the first `nf`."""
    return (PLUS + MINUS)[:, nf:].sum(axis=1) > 0


def _named_combinations() -> dict[str | int, Array]:
    table: dict[str | int, Array] = dict.fromkeys(("g", 0, 21), GLUON[:, 0])
    for index, name in enumerate(QUARKS):
        plus, minus = PLUS[:, index], MINUS[:, index]
        table[name] = table[index + 1] = (plus + minus) / 2
        table[f"{name}bar"] = table[-index - 1] = (plus - minus) / 2
        table[f"{name}v"] = minus
    table["singlet"] = PLUS.sum(axis=1)
    return table


_COMBINATIONS = _named_combinations()


def combination(flavour: str | int) -> Array:
    """The channel weights of a flavour, given by PDG id or by a name such as `g`, `ubar` or `dv`."""
    if flavour not in _COMBINATIONS:
        names = ", ".join(name for name in _COMBINATIONS if isinstance(name, str))
        raise InputError(f"unknown flavour {flavour!r}: give a PDG id or one of {names}")
    return _COMBINATIONS[flavour]


def input_channels(names: Sequence[str]) -> Array:
    """The channels (CHANNELS, inputs) that a unit of each input flavour fills."""
    # A unit of q adds one to q + q̄ and to q - q̄; a unit of q̄ takes one from the latter.
    filled = {name: np.sign(weights) for name, weights in _COMBINATIONS.items()}
    return np.column_stack(
        [
            sum(count * filled[parton] for parton, count in flavour.partons.items())
            for flavour in input_flavours(names)
        ]
    )


@dataclass(frozen=True)
class FlavourMap:
    """Σₖ targets[:, k] sources[:, k]ᵀ ⊗ matrices[k]."""

    targets: Array
    sources: Array
    matrices: Array

    @classmethod
    def from_terms(cls, terms: Iterable[tuple[Array, Array, Array]]) -> "FlavourMap":
        """Each term applies one matrix from each of its source columns to the matching target column."""
        targets, sources, matrices = zip(*terms, strict=True)
        repeats = [target.shape[1] for target in targets]
        return cls(np.hstack(targets), np.hstack(sources), np.repeat(matrices, repeats, axis=0))

    @classmethod
    def from_sectors(cls, nf: int, non_singlet: Array, singlet: Array) -> "FlavourMap":
        """A map that treats `nf` quarks alike, and gives zero for the others.

        `non_singlet` stacks the +, - and valence matrices; `singlet` is the block matrix on (Σ, g).
        """
        plus, minus, valence = non_singlet
        (qq, qg), (gq, gg) = (np.hsplit(half, 2) for half in np.vsplit(singlet, 2))
        sums, differences = PLUS[:, :nf], MINUS[:, :nf]
        sigma, total_valence = sums.sum(axis=1, keepdims=True), differences.sum(axis=1, keepdims=True)
        return cls.from_terms(
            [
                (sums, sums, plus),
                (differences, differences, minus),
                (total_valence / nf, total_valence, valence - minus),
                (sigma / nf, sigma, qq - plus),
                (sigma / nf, GLUON, qg),
                (GLUON, sigma, gq),
                (GLUON, GLUON, gg),
            ]
        )

    def pull(self, rows: Array) -> Array:
        """Rows on the map's output as rows on its input."""
        return np.tensordot(self.sources, np.tensordot(self.targets.T, rows, 1) @ self.matrices, 1)

    def push(self, pdfs: Array) -> Array:
        """Apply the map to PDFs."""
        return FlavourMap(self.sources, self.targets, self.matrices.mT).pull(pdfs)
