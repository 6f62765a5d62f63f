"""What the samplers need of a distribution."""

from typing import Any, Protocol

from mcmcpdf.arrays import Array


class Target(Protocol):
    """A density on rows of theta (n, d), up to a constant."""

    def log_density(self, theta: Array) -> Array:
        """(n,); -inf outside the support."""

    def gradient(self, theta: Array) -> Array:
        """(n, d): the gradient of `log_density`."""


class SurrogateFit(Protocol):
    """The stored form of a surrogate: a cheap approximation of a target, which steers proposals.

    Only the target itself ever accepts a proposal, so a poor surrogate costs speed and not accuracy.
    """

    def bind(self, target: Any) -> Target:
        """The surrogate as a density."""


def surrogate_of(target: Target, fit: SurrogateFit | None) -> Target:
    """Without a fit, the target steers its own proposals."""
    return target if fit is None else fit.bind(target)
