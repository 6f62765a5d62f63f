"""The step from an operator's rows to its points."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.records import record

# With a = the first row and b = the second: a, a / b, (a - b) / (a + b), and a or b by a quark's mass.
PLAIN, RATIO, ASYMMETRY, THRESHOLD = range(4)


@record
class Combination:
    """Each field has one entry for each point, and each row serves exactly one point.

    A THRESHOLD point takes its second row once the theory parameter in `column` is below `scale`.
    """

    operation: Array
    first: Array
    second: Array
    factor: Array | None = None
    column: Array | None = None
    scale: Array | None = None

    @property
    def is_identity(self) -> bool:
        """Whether the points are just the rows."""
        return self.factor is None and np.array_equal(self.second, np.arange(len(self.second)))

    @cached_property
    def _paired(self) -> Array:
        return np.flatnonzero(self.operation != PLAIN)

    def apply(self, rows: Array, theory: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The points, and the map from their weights to weights of the rows."""
        paired = self._paired
        points = rows.take(self.first, axis=1)
        a, b = points[:, paired], rows.take(self.second[paired], axis=1)
        if self.column is not None and self.scale is not None:
            by_b = 1.0 * (theory[:, self.column[paired]] < self.scale[paired])
            points[:, paired] = a + by_b * (b - a)

            def slopes() -> tuple[Array, Array]:
                return 1 - by_b, by_b
        else:
            mix = 1.0 * (self.operation[paired] == ASYMMETRY)
            with np.errstate(divide="ignore", invalid="ignore"):
                inverse = 1 / (b + mix * a)
                points[:, paired] = ratio = (a - mix * b) * inverse

            def slopes() -> tuple[Array, Array]:
                with np.errstate(invalid="ignore"):
                    return (1 - mix * ratio) * inverse, -(mix + ratio) * inverse

        def pull_back(weights: Array) -> Array:
            weights = weights if self.factor is None else weights * self.factor
            on_rows = np.empty((len(weights), rows.shape[1]))
            on_rows[:, self.first] = weights
            for operand, slope in zip((self.first, self.second), slopes(), strict=True):
                on_rows[:, operand[paired]] = weights[:, paired] * slope
            return on_rows

        return points if self.factor is None else points * self.factor, pull_back
