"""Tabulated PDFs in the form that DIS observables need."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from mcmcpdf.arrays import Array, chunks
from mcmcpdf.theory.flavours import GLUON, PLUS, heavier_than
from mcmcpdf.theory.hadronic.terms import PARTONS, TO_CHANNELS
from mcmcpdf.theory.qcd.coupling import Qcd
from mcmcpdf.theory.qcd.evolution import Evolution
from mcmcpdf.theory.xspace.grid import Grid

_VALUES_AT_ONCE = 5_000_000
# In Q², relative: enough to be on one side of a threshold that a file gives to six digits.
_BESIDE_THRESHOLD = 1e-5
# Near x = 1 the PDFs are so small that their relative differences say nothing.
_LARGEST_COMPARED_X = 0.65


class Tabulated(Protocol):
    """PDFs and α_s at any scale from `q2_min` up, with the flavours that are active there."""

    @property
    def members(self) -> int:
        """How many PDFs there are."""

    @property
    def q2_min(self) -> float:
        """The lowest scale of the table, in GeV²."""

    def xf(self, pids: Sequence[int], x: Array, q2: Array) -> Array:
        """x f (members, len(q2), len(pids), len(x)). The gluon is 21, and absent partons are zero."""

    def alpha_s(self, q2: Array) -> Array:
        """(members or 1, len(q2))."""


def all_partons(pdfs: Tabulated, x: Array, q2: Array) -> Array:
    """x f (len(q2), PARTONS, len(x), members)."""
    return np.moveaxis(pdfs.xf([parton or 21 for parton in PARTONS], x, q2), 0, -1)


def scales_at_once(pdfs: Tabulated, nodes: int) -> int:
    """How many scales to ask for in one call, so that memory stays bounded."""
    return max(1, _VALUES_AT_ONCE // (pdfs.members * len(PARTONS) * nodes))


class TabulatedPartons:
    """Some `members` of a table, which must share their α_s.

    A table holds one number of flavours at each scale, and gives its own values for that. FONLL and varied
    scales also need other numbers. These are evolved from the nearest scale at which the table has them.
    """

    def __init__(self, pdfs: Tabulated, members: Array, qcd: Qcd, grid: Grid) -> None:
        self.qcd, self.grid, self.size = qcd, grid, len(members)
        self._pdfs, self._members = pdfs, members
        # A table that starts above the charm threshold decides for itself how much charm lies below it.
        self.has_intrinsic_charm = bool(qcd.thresholds) and qcd.active_flavours(pdfs.q2_min).item() == 4
        self._evolutions: dict[float, Evolution] = {}
        self._highest_evolved: dict[float, float] = {}

    def coupling(self, q2: Array, nf: int) -> Array:
        """a = α_s / 4π with `nf` flavours."""
        result, starts = self._alpha_s(q2) / (4 * math.pi), self._starts(q2, nf)
        for start in np.unique(starts[starts > 0]).tolist():
            result[starts == start] = self._evolution(start).coupling(q2[starts == start], nf)
        return result

    def pull(self, rows: Array, q2: Array, nf: int) -> Array:
        """Rows (CHANNELS, points, nodes) applied to the PDFs at each point's scale: (points, members)."""
        result, starts = np.empty((len(q2), self.size)), self._starts(q2, nf)
        for start in np.unique(starts[starts > 0]).tolist():
            points = starts == start
            result[points] = self._evolution(start).pull(rows[:, points], q2[points], nf)
            self._highest_evolved[start] = max(self._highest_evolved.get(start, 0.0), q2[points].max())
        scales = np.unique(q2[starts == 0])
        for part in chunks(len(scales), scales_at_once(self._pdfs, self.grid.size)):
            for scale, values in zip(scales[part], self._channels(scales[part], nf), strict=True):
                result[q2 == scale] = np.tensordot(rows[:, q2 == scale], values, ((0, 2), (0, 1)))
        return result

    def evolution_mismatch(self) -> float | None:
        """How far evolution strays from the table over the scales that needed it; None if none did.

        It is the largest relative difference of the first member's singlet, and of its gluon on the scale of
        singlet plus gluon, when both have the flavours that the table has.
        """
        differences, compared = [], self.grid.x <= _LARGEST_COMPARED_X
        sums = np.array([PLUS.sum(axis=1), GLUON[:, 0]])
        for start, highest in self._highest_evolved.items():
            scales = np.geomspace(start, max(start, highest), 5)
            for q2, table in zip(scales.tolist(), self._channels(scales, 6), strict=True):
                evolved = self._evolution(start).pdfs(["singlet", "g"], q2)[:, compared, 0]
                expected = sums @ table[:, compared, 0]
                differences.append(np.max(np.abs(evolved - expected) / np.abs(expected).cumsum(axis=0)))
        return float(max(differences)) if differences else None

    def _starts(self, q2: Array, nf: int) -> Array:
        """The scale from which each PDF with `nf` flavours is evolved; 0 where the table has it."""
        active, starts = self.qcd.active_flavours(q2), np.zeros(len(q2))
        if (active > nf).any():
            starts[active > nf] = max(self.qcd.threshold(nf + 1) * (1 - _BESIDE_THRESHOLD), self._pdfs.q2_min)
        if (active < nf).any():
            starts[active < nf] = max(self.qcd.threshold(nf) * (1 + _BESIDE_THRESHOLD), self._pdfs.q2_min)
        if self.qcd.active_flavours(self._pdfs.q2_min) > nf:
            starts[:] = self._pdfs.q2_min
        return starts

    def _evolution(self, start: float) -> Evolution:
        if start not in self._evolutions:
            scale, nf = np.array([start]), int(self.qcd.active_flavours(start))
            alpha_s = float(self._alpha_s(scale)[0])
            qcd = replace(self.qcd, alpha_s=alpha_s, reference_q2=start, q0_squared=start, scale_ratio=1.0)
            values = self._channels(scale, nf)[0].mT
            self._evolutions[start] = Evolution(qcd, self.grid, nf, values, self.has_intrinsic_charm)
        return self._evolutions[start]

    def _alpha_s(self, q2: Array) -> Array:
        return np.broadcast_to(self._pdfs.alpha_s(q2), (self._pdfs.members, len(q2)))[self._members[0]].copy()

    def _channels(self, q2: Array, nf: int) -> Array:
        """(len(q2), CHANNELS, nodes, members), without the quarks beyond `nf`."""
        values = all_partons(self._pdfs, self.grid.x, q2)[..., self._members]
        mixing = TO_CHANNELS * ~heavier_than(nf)[:, None]
        return (mixing @ values.reshape(len(q2), len(PARTONS), -1)).reshape(values.shape)
