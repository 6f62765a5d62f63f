"""A normalised density that resembles the target: where tempering starts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.mcmc.modes import ModeSampler
from mcmcpdf.inference.transport.transport import MappedStudent

_PRIOR_SHARE = 0.03


class Distribution(Protocol):
    """A density that integrates to one, and can be drawn from."""

    def log_density(self, theta: Array) -> Array: ...

    def draw(self, count: int, generator: np.random.Generator) -> Array: ...


@dataclass(frozen=True)
class Reference:
    """A Student in each mode's map, and some of the prior, which bounds the importance weights.

    That is the defensive mixture of Hesterberg, Technometrics 37 (1995) 185. Light modes get more than
    their share.
    """

    sampler: ModeSampler
    prior: Distribution

    @cached_property
    def _parts(self) -> list[tuple[float, Distribution]]:
        shares = (1 - _PRIOR_SHARE) * self.sampler.shares(0.5)
        students = (MappedStudent(mode.transport) for mode in self.sampler.modes)
        return [*zip(shares, students, strict=True), (_PRIOR_SHARE, self.prior)]

    def log_density(self, theta: Array) -> Array:
        return np.logaddexp.reduce([np.log(share) + part.log_density(theta) for share, part in self._parts])

    def draw(self, count: int, generator: np.random.Generator) -> Array:
        shares, parts = zip(*self._parts, strict=True)
        counts = generator.multinomial(count, shares)
        draws = [part.draw(size, generator) for part, size in zip(parts, counts, strict=True) if size]
        return generator.permutation(np.vstack(draws))
