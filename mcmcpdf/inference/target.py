"""What the samplers need of a distribution."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from mcmcpdf.arrays import Array

POOR_FORCE = 0.3  # the median error of a stand-in's log density


class Target(Protocol):
    """A density on rows of theta (n, d), up to a constant."""

    def log_density(self, theta: Array) -> Array:
        """(n,); -inf outside the support."""

    def gradient(self, theta: Array) -> Array:
        """(n, d): the gradient of `log_density`."""


class Approximation(Protocol):
    """A record from which a cheap stand-in for a target is made."""

    def bind(self, target: Any) -> Target: ...


@dataclass(frozen=True)
class Problem:
    """`approximate` fits a cheap stand-in for the target at some points; else HMC uses the gradient."""

    target: Target
    lower: Array
    upper: Array
    approximate: Callable[[Array], Approximation] | None = None
    improper: bool = False  # Chains would only run further off, so warm-up is brief and nothing is refined.
