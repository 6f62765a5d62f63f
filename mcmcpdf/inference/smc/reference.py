"""A normalised density that resembles the target: where tempering starts."""

from dataclasses import dataclass
from functools import cached_property
from math import lgamma
from typing import Protocol

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.mcmc.chart import Chart
from mcmcpdf.inference.transport.transport import Transport

_PRIOR_SHARE = 0.03
_EXTRA_DEGREES = 5  # of freedom, beyond the dimension: so the tails cost the same share of draws in any


class Distribution(Protocol):
    """A density that integrates to one, and can be drawn from."""

    def log_density(self, theta: Array) -> Array: ...

    def draw(self, count: int, generator: np.random.Generator) -> Array: ...


@dataclass(frozen=True)
class Student:
    """Student's t distribution in the coordinates z of a map."""

    transport: Transport

    @property
    def degrees(self) -> int:
        return self.transport.size + _EXTRA_DEGREES

    def log_density(self, theta: Array) -> Array:
        z = self.transport.inverse(theta)
        power = (self.degrees + len(z)) / 2
        constant = lgamma(power) - lgamma(self.degrees / 2) - len(z) / 2 * np.log(self.degrees * np.pi)
        value = constant - power * np.log1p((z**2).sum(axis=0) / self.degrees) - self.transport.forward(z)[1]
        return np.where(np.isfinite(value), value, -np.inf)

    def force(self, z: Array) -> Array:
        """The gradient of the log density of z (d, n)."""
        return -(self.degrees + len(z)) * z / (self.degrees + (z**2).sum(axis=0))

    def draw(self, count: int, generator: np.random.Generator) -> Array:
        z = generator.standard_normal((self.transport.size, count))
        return self.transport.forward(z * np.sqrt(self.degrees / generator.chisquare(self.degrees, count)))[0]


@dataclass(frozen=True)
class Reference:
    """A Student in each chart, and some of the prior, which bounds the importance weights.

    That is the defensive mixture of Hesterberg, Technometrics 37 (1995) 185. Light modes get more than
    their share.
    """

    charts: tuple[Chart, ...]
    prior: Distribution

    @cached_property
    def _parts(self) -> list[tuple[float, Distribution]]:
        log_masses = np.array([chart.log_mass for chart in self.charts])
        shares = np.exp((log_masses - log_masses.max()) / 2)
        shares *= (1 - _PRIOR_SHARE) / shares.sum()
        students = (Student(chart.transport) for chart in self.charts)
        return [*zip(shares, students, strict=True), (_PRIOR_SHARE, self.prior)]

    def log_density(self, theta: Array) -> Array:
        return np.logaddexp.reduce([np.log(share) + part.log_density(theta) for share, part in self._parts])

    def draw(self, count: int, generator: np.random.Generator) -> Array:
        shares, parts = zip(*self._parts, strict=True)
        counts = generator.multinomial(count, shares)
        draws = [part.draw(size, generator) for part, size in zip(parts, counts, strict=True) if size]
        return generator.permutation(np.vstack(draws))
