"""Student's t distribution with a unit scale matrix, in any dimension."""

from dataclasses import dataclass
from math import lgamma, log, pi

import numpy as np

from mcmcpdf.arrays import Array


@dataclass(frozen=True)
class Student:
    """Its density is exp(log_peak) (1 + |z|² / degrees)^(-power). Batches are columns (size, n)."""

    degrees: float  # of freedom
    size: int

    @property
    def power(self) -> float:
        """The exponent of the tails."""
        return (self.degrees + self.size) / 2

    @property
    def log_peak(self) -> float:
        """The log density at zero."""
        return lgamma(self.power) - lgamma(self.degrees / 2) - self.size / 2 * log(self.degrees * pi)

    def log_density(self, z: Array) -> Array:
        """Normalised."""
        return self.log_peak - self.power * np.log1p((z**2).sum(axis=0) / self.degrees)

    def gradient(self, z: Array) -> Array:
        """That of `log_density`."""
        return -2 * self.power * z / (self.degrees + (z**2).sum(axis=0))

    def draw(self, count: int, generator: np.random.Generator) -> Array:
        """Normal vectors, each divided by the root of its own χ² per degree of freedom."""
        normal = generator.standard_normal((self.size, count))
        return normal * np.sqrt(self.degrees / generator.chisquare(self.degrees, count))
