"""LHAPDF's interpolation between a table's knots, and its extrapolation beyond them."""

from collections.abc import Sequence

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.data.lhapdf.files import Member
from mcmcpdf.errors import InputError

_POSITIVITY_FLOORS = {0: None, 1: 0.0, 2: 1e-10}  # by the key ForcePositive


def stencil(knots: Array, points: Array, cubic: Array | bool = True) -> tuple[Array, Array]:
    """The indices and weights (points, 4) of the knots whose values give those at `points`.

    Each interval has a cubic Hermite polynomial. The slope at a knot is the mean of the slopes of its two
    intervals, or that of the only one at an end or a repeated knot. A point on a repeated knot lies above it.
    """
    lower = _interval(knots, points)
    indices = (lower[:, None] + np.arange(-1, 3)).clip(0, len(knots) - 1)
    before, width, after = np.diff(knots[indices]).T
    t = (points - knots[lower]) / width
    # The cubic is the straight line, plus a term for each end's difference from the line's slope.
    left, right = cubic * (before > 0) * t * (1 - t) ** 2 / 2, cubic * (after > 0) * t**2 * (t - 1) / 2
    outer_left = left * width / np.where(before > 0, before, 1)
    outer_right = right * width / np.where(after > 0, after, 1)
    rise = t - left - right
    return indices, np.column_stack([-outer_left, 1 - rise + outer_left, rise - outer_right, outer_right])


def _interval(knots: Array, points: Array) -> Array:
    return (np.searchsorted(knots, points, side="right") - 1).clip(0, len(knots) - 2)


def table_key(member: Member) -> tuple[object, ...]:
    """What members must share to go into one `Table`."""
    words = map(member.metadata.word, ("Interpolator", "Extrapolator", "ForcePositive"))
    return (member.x.tobytes(), member.q.tobytes(), member.flavours, *words)


class Table:
    """Members with the same `table_key`, which are evaluated together."""

    def __init__(self, members: Sequence[Member]) -> None:
        first, metadata = members[0], members[0].metadata
        self.x, self.q2, self.flavours = first.x, first.q**2, first.flavours
        self._path = metadata.path
        self._interpolator = metadata.choice("Interpolator", ("logcubic", "log", "cubic", "linear"))
        self._extrapolator = metadata.choice("Extrapolator", ("continuation", "nearest", "error"))
        self._floor = _POSITIVITY_FLOORS[int(metadata.choice("ForcePositive", ("0", "1", "2")))]
        stacked = np.stack([member.values for member in members], axis=2)
        self._values = stacked.reshape(len(self.x) * len(self.q2), -1)

    def __call__(self, x: Array, q2: Array) -> Array:
        """x f (point, member, flavour) at the paired `x` and `q2`."""
        outside = (x < self.x[0]) | (x > self.x[-1]) | (q2 < self.q2[0]) | (q2 > self.q2[-1])
        values = self._inside(x.clip(self.x[0], self.x[-1]), q2.clip(self.q2[0], self.q2[-1]))
        if outside.any():
            values[outside] = self._outside(x[outside], q2[outside])
        if self._floor is not None:
            np.maximum(values, self._floor, out=values)
        return values.reshape(len(x), self._values.shape[1] // len(self.flavours), len(self.flavours))

    def _inside(self, x: Array, q2: Array) -> Array:
        from scipy.sparse import csr_array

        axis = np.log if self._interpolator.startswith("log") else np.asarray
        # A subgrid of only two scales is linear in x as well.
        widths = np.diff(self.q2, prepend=self.q2[0], append=self.q2[-1])
        cubic = (widths[:-2] + widths[2:] > 0)[_interval(self.q2, q2)] & self._interpolator.endswith("cubic")
        x_indices, x_weights = stencil(axis(self.x), axis(x), cubic)
        q_indices, q_weights = stencil(axis(self.q2), axis(q2), cubic)
        indices = x_indices[:, :, None] * len(self.q2) + q_indices[:, None]
        weights = x_weights[:, :, None] * q_weights[:, None]
        entries = (weights.ravel(), indices.ravel(), 16 * np.arange(len(x) + 1))
        return csr_array(entries, shape=(len(x), len(self._values))) @ self._values

    def _outside(self, x: Array, q2: Array) -> Array:
        if self._extrapolator == "nearest":
            return self._inside(x.clip(self.x[0], self.x[-1]), q2.clip(self.q2[0], self.q2[-1]))
        if self._extrapolator == "error" or x.max() > self.x[-1]:
            worst = x.argmax()
            raise InputError(
                f"{self._path}: x = {x[worst]:.4g} and Q² = {q2[worst]:.4g} GeV² lie outside the grid, "
                "and the set is not extrapolated there"
            )
        values, low = self._continued(x, np.maximum(q2, self.q2[0])), q2 < self.q2[0]
        # Below the lowest scale, the power of Q² goes from its value there to 1, so that the PDFs vanish.
        edge, nearby = values[low], self._continued(x[low], np.full(low.sum(), 1.01 * self.q2[0]))
        is_tiny = np.abs(edge) < 1e-5
        power = np.where(is_tiny, 1, np.maximum(-2.5, (nearby - edge) / np.where(is_tiny, 1, edge) / 0.01))
        ratio = q2[low, None] / self.q2[0]
        values[low] = edge * ratio ** (power * ratio + 1 - ratio)
        return values

    def _continued(self, x: Array, q2: Array) -> Array:
        """Straight lines through the last two knots, first to larger Q² and then to smaller x."""

        def in_q2(x: Array, q2: Array) -> Array:
            values, high = self._inside(x, np.minimum(q2, self.q2[-1])), q2 > self.q2[-1]
            inner = self._inside(x[high], np.full(high.sum(), self.q2[-2]))
            values[high] = _line(q2[high], self.q2[-1], self.q2[-2], values[high], inner)
            return values

        values, small = in_q2(np.maximum(x, self.x[0]), q2), x < self.x[0]
        inner = in_q2(np.full(small.sum(), self.x[1]), q2[small])
        values[small] = _line(x[small], self.x[0], self.x[1], values[small], inner)
        return values


def _line(points: Array, edge: float, inner: float, at_edge: Array, at_inner: Array) -> Array:
    """Linear in the logarithm of `points`: for ln xf where xf is clearly positive, and otherwise for xf."""
    steps = (np.log(points / edge) / np.log(inner / edge))[:, None]
    positive = (at_edge > 1e-3) & (at_inner > 1e-3)
    ratio = np.divide(at_inner, at_edge, out=np.ones_like(at_edge), where=positive)
    return np.where(positive, at_edge * ratio**steps, at_edge + steps * (at_inner - at_edge))
