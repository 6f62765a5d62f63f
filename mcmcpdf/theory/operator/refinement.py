"""The choice of nodes for interpolating in α_s and the masses: more are added until they change little."""

from collections.abc import Mapping

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.errors import CardError
from mcmcpdf.theory.operator.variation import NODES, newton_basis

# A term is refined while it moves the values by more than this many errors, added in quadrature.
_TOLERANCE = 0.015

Degrees = tuple[int, ...]


class Refinement:
    """A sparse polynomial in the parameters within `bounds`, which grows by one term for each node.

    Begin with `start`, and then `add` the values at each `pending` node until none is left.
    """

    def __init__(self, bounds: Mapping[str, tuple[float, float]]) -> None:
        self.names = tuple(bounds)
        self.lower, self.upper = np.array(list(bounds.values())).T
        self.done: list[Degrees] = [(0,) * len(bounds)]
        self._large = set(self.done)

    def node(self, degrees: Degrees) -> dict[str, float]:
        """The parameters at a term's node. That of `done[0]` is the middle of the ranges."""
        values = self.lower + (self.upper - self.lower) * (1 + NODES[list(degrees)]) / 2
        return dict(zip(self.names, values.tolist(), strict=True))

    def start(self, values: Array, errors: Array) -> None:
        """Give the values at the middle, and the errors against which their changes are judged."""
        self._corrections, self._errors = [values], errors

    def pending(self) -> list[Degrees]:
        """The new terms all of whose predecessors were large."""
        candidates = {after for degrees in self._large for after in _neighbours(degrees, 1)} - set(self.done)
        return sorted(each for each in candidates if self._large.issuperset(_neighbours(each, -1)))

    def add(self, degrees: Degrees, values: Array) -> Array:
        """Take the values at a pending node, and return the shares that the earlier terms have there."""
        (shares,), _ = newton_basis(np.array(self.done), NODES[None, list(degrees)])
        self._corrections.append(values - shares @ self._corrections)
        self.done.append(degrees)
        if np.linalg.norm(self._corrections[-1] / self._errors) > _TOLERANCE:
            self._large.add(degrees)
            if max(degrees) == len(NODES) - 1:
                raise CardError(
                    f"parameters.{self.names[np.argmax(degrees)]}: predictions vary too much between "
                    "min and max to be interpolated; narrow the bounds"
                )
        return shares

    def weights(self, points: Array) -> Array:
        """The weights (n, nodes) that interpolate from the nodes to `points` (n, parameters)."""
        degrees = np.array(self.done)
        position = (2 * points - self.lower - self.upper) / (self.upper - self.lower + 1e-300)
        return newton_basis(degrees, position)[0] @ np.linalg.inv(newton_basis(degrees, NODES[degrees])[0])


def _neighbours(degrees: Degrees, step: int) -> list[Degrees]:
    moved = np.array(degrees) + step * np.eye(len(degrees), dtype=int)
    return [tuple(row) for row in moved.tolist() if 0 <= min(row) <= max(row) < len(NODES)]
