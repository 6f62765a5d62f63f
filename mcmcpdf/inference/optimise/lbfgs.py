"""Many fits at once by L-BFGS, each stopped at its best χ² on data that it is not fitted to.

The compact form of Byrd, Nocedal and Schnabel, Math. Program. 63 (1994) 129.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array

# From points (m, d) and the row that each belongs to: the training χ², its gradient and the validation χ².
SplitObjective = Callable[[Array, Array], tuple[Array, Array, Array]]

_MEMORY = 40
_FIRST_STEP = 0.01
_LONGEST_STEP = 1.0
_SHORTEST_SHARE = 1e-4  # of a step; a row that finds no gain so close starts its memory afresh
_NOTABLE_GAIN = 0.01  # in the validation χ²; a smaller one does not renew the patience


class Trained(NamedTuple):
    """Each row's parameters at its best validation χ²."""

    values: Array
    steps: Array  # at which each row had its best validation χ²


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


class _Memory:
    """Each row's latest steps S and changes of gradient Y, in a ring, and the inverse of triu(S Yᵀ)."""

    def __init__(self, gradient: Array) -> None:
        count, size = gradient.shape
        self.steps, self.changes = np.zeros((2, count, _MEMORY, size), gradient.dtype)
        self.inverse = np.zeros((count, _MEMORY, _MEMORY), gradient.dtype)
        self.curvatures = np.zeros((count, _MEMORY), gradient.dtype)
        self.scale = _FIRST_STEP / (np.linalg.norm(gradient, axis=1) + 1e-10)

    def keep(self, rows: Array) -> None:
        for name, array in vars(self).items():
            setattr(self, name, array[rows])

    def direction(self, gradient: Array) -> Array:
        first = _times(self.inverse, _times(self.steps, gradient))
        middle = self.scale[:, None] * (gradient - _times(self.changes.mT, first))
        second = _times(self.inverse.mT, self.curvatures * first - _times(self.changes, middle))
        return -middle - _times(self.steps.mT, second)

    def add(self, slot: int, step: Array, change: Array) -> None:
        """A pair without positive curvature leaves its slot empty."""
        curvature, squared = np.vecdot(step, change), np.vecdot(change, change)
        convex = curvature > 1e-7 * np.sqrt(squared * np.vecdot(step, step))
        self.steps[:, slot], self.changes[:, slot] = (
            np.where(convex[:, None], each, 0) for each in (step, change)
        )
        self.curvatures[:, slot] = np.where(convex, curvature, 0)
        self.scale = np.where(convex, curvature / squared, self.scale)
        weight = np.where(convex, 1 / curvature, 0)
        self.inverse[:, slot] = self.inverse[..., slot] = 0
        self.inverse[..., slot] = -weight[:, None] * _times(
            self.inverse, _times(self.steps, self.changes[:, slot])
        )
        self.inverse[:, slot, slot] = weight


def train(objective: SplitObjective, starts: Array, patience: int, max_steps: int) -> Trained:
    """Descend, in the starts' precision, until the validation χ² has not improved for `patience` steps."""
    points, rows = starts.copy(), np.arange(len(starts))
    best = Trained(starts.copy(), np.zeros(len(starts), dtype=int))
    with np.errstate(all="ignore"):
        chi2, gradient, lowest = objective(points, rows)
        memory, share = _Memory(gradient), np.ones_like(chi2)
        last_notable, renewed = lowest.copy(), np.zeros(len(rows), dtype=int)
        for count in range(1, max_steps + 1):
            step = memory.direction(gradient)
            step *= (share * np.minimum(1, _LONGEST_STEP / np.linalg.norm(step, axis=1)))[:, None]
            trial = points + step
            trial_chi2, trial_gradient, validation = objective(trial, rows)
            better = trial_chi2 < chi2
            memory.add(count % _MEMORY, step, np.where(better[:, None], trial_gradient - gradient, 0))
            points[better], chi2[better], gradient[better] = (
                trial[better],
                trial_chi2[better],
                trial_gradient[better],
            )
            share = np.where(better, np.minimum(1, 4 * share), share / 4)
            if (lost := share < _SHORTEST_SHARE).any():
                memory.inverse[lost], share[lost] = 0, 1
            record = better & (validation < lowest)
            lowest[record], best.values[rows[record]], best.steps[rows[record]] = (
                validation[record],
                trial[record],
                count,
            )
            notable = lowest < last_notable - _NOTABLE_GAIN
            last_notable[notable], renewed[notable] = lowest[notable], count
            if not (going := count - renewed < patience).all():
                if not going.any():
                    break
                memory.keep(going)
                rows, points, chi2, gradient, share, lowest, last_notable, renewed = (
                    array[going]
                    for array in (rows, points, chi2, gradient, share, lowest, last_notable, renewed)
                )
    return best
