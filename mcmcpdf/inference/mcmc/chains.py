"""What a sampler is, and the record of where its chains went."""

from typing import NamedTuple, Protocol, Self

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.target import Target

OVERDISPERSION = 1.5  # chains start this much more widely spread than the target, as R̂ assumes
_UNTHINNED = 500  # transitions held in memory at once


class Chains(NamedTuple):
    """Each field is (chain, draw, ...)."""

    theta: Array
    log_density: Array
    accepted: Array
    divergent: Array

    @classmethod
    def empty(cls, chains: int, draws: int, size: int) -> Self:
        """Room for the draws."""
        flags = np.zeros((2, chains, draws), dtype=bool)
        return cls(np.empty((chains, draws, size)), np.empty((chains, draws)), *flags)

    @classmethod
    def joined(cls, pieces: "list[Chains]") -> Self:
        """Consecutive pieces of the same chains as one."""
        return cls(*(np.concatenate(columns, axis=1) for columns in zip(*pieces, strict=True)))


class Sampler(Protocol):
    """A Markov transition with frozen tuning. Its whole state is the chains' positions."""

    def start(self, target: Target, count: int, generator: np.random.Generator) -> Array:
        """Overdispersed starting points (count, d)."""

    def advance(self, target: Target, theta: Array, draws: int, generator: np.random.Generator) -> Chains:
        """The next states of the chains at theta (n, d), by transitions that leave the target unchanged."""


def run_chains(
    sampler: Sampler, target: Target, theta: Array, draws: int, generator: np.random.Generator, thin: int = 1
) -> Chains:
    """Advance the chains at theta (n, d), keeping every `thin`-th state."""
    pieces = []
    with np.errstate(all="ignore"):
        for done in range(0, draws * thin, _UNTHINNED):
            piece = sampler.advance(target, theta, min(_UNTHINNED, draws * thin - done), generator)
            theta = piece.theta[:, -1]
            pieces.append(Chains(*(column[:, (thin - 1 - done) % thin :: thin].copy() for column in piece)))
    return Chains.joined(pieces)
