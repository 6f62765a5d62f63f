"""What the batched minimisers take and give."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mcmcpdf.arrays import Array

# From points (m, d) and the row that each belongs to: χ² (m,), infinite where not allowed, and its gradient.
Objective = Callable[[Array, Array], tuple[Array, Array]]

_SIZE_AT_ZERO = 0.2  # about that of a small-x exponent, the smallest of the usual parameters


@dataclass(frozen=True)
class Descent:
    """Where each row ended, its χ² there, and whether that is a minimum."""

    values: Array
    chi2: Array
    converged: Array

    def update(self, rows: Array, further: "Descent") -> None:
        """Take over, in place, the ends of a further descent of some rows."""
        self.values[rows], self.chi2[rows] = further.values, further.chi2
        self.converged[rows] = further.converged


def sizes_of(values: Array) -> Array:
    """The scale on which a parameter changes, where nothing but its value is known."""
    return np.abs(values) + _SIZE_AT_ZERO
