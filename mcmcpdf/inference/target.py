"""What the samplers need of a distribution."""

from typing import Protocol

from mcmcpdf.arrays import Array


class Target(Protocol):
    """A density on rows of theta (n, d), up to a constant."""

    def log_density(self, theta: Array) -> Array:
        """(n,); -inf outside the support."""

    def gradient(self, theta: Array) -> Array:
        """(n, d): the gradient of `log_density`."""
