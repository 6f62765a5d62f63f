"""Numerical integrals for the sum rules."""

from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array

_LARGEST_LOGIT = 18.0


class TanhSinh(NamedTuple):
    """The trapezoidal rule in t, where x = 1 / (1 + exp(-π sinh t)).

    It converges exponentially whatever the powers at both ends (Takahasi and Mori, Publ. RIMS 9 (1974) 721).
    """

    step: float
    lowest_logarithm: float  # of x

    def points(self, refinement: int = 1) -> tuple[Array, Array]:
        """Nodes and weights for ∫ dx / x from 0 to 1. `refinement` divides the step."""
        step = self.step / refinement
        t = np.arange(np.arcsinh(self.lowest_logarithm / np.pi), np.arcsinh(_LARGEST_LOGIT / np.pi), step)
        x = 1 / (1 + np.exp(-np.pi * np.sinh(t)))
        return x, step * np.pi * np.cosh(t) * (1 - x)


# Exponents that are bounded away from a divergence need less reach.
FOR_BOUNDED_EXPONENTS = TanhSinh(0.06, -50.0)
FOR_PROCESSES = TanhSinh(0.04, -50.0)  # whose draws can vary within a unit of ln x
FOR_ANY_EXPONENTS = TanhSinh(0.05, -300.0)
