"""How chains move about one mode, and the record of where they went."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.target import Approximation, Target
from mcmcpdf.inference.transport.transport import Transport
from mcmcpdf.records import record


@record
class Chart:
    transport: Transport
    step: float
    steps: int = 1  # in one leg of a trajectory
    legs: int = 1  # a trajectory has between one and this many
    refinements: int = 2  # how often a failed trajectory is tried again with a finer step
    force: Approximation | None = None  # None: the target's own gradient
    walk: Array | None = None  # if given, proposals are z + step × walk @ noise, and follow no trajectory
    log_mass: float = 0.0  # roughly, of the mode

    def guide(self, target: Target) -> Target:
        return target if self.force is None else self.force.bind(target)


@record
class Chains:
    """Each field is (chain, draw, ...)."""

    theta: Array
    log_density: Array
    accepted: Array
    divergent: Array

    @classmethod
    def empty(cls, chains: int, draws: int, size: int) -> Self:
        return cls(
            np.empty((chains, draws, size)),
            np.empty((chains, draws)),
            *np.zeros((2, chains, draws), dtype=bool),
        )

    def __iter__(self) -> Iterator[Array]:
        return iter((self.theta, self.log_density, self.accepted, self.divergent))
