"""The interface of a prior."""

from typing import Protocol

from mcmcpdf.arrays import Array


class PriorFactor(Protocol):
    """One factor of the prior. A posterior multiplies its `prior` and its `constraints`."""

    def penalty(self, theta: Array, *, with_gradient: bool = True) -> tuple[Array, Array]:
        """-2 ln(factor) up to a constant for theta (n, d), and its gradient, which may be 0 if not wanted."""
