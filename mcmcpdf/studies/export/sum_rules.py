"""The sum rules, measured on the files of a set as its users will read them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.flavours import NUMBER_SUMS
from mcmcpdf.card.input_pdfs import MOMENTUM
from mcmcpdf.data.lhapdf.files import Member, Metadata, read_member
from mcmcpdf.data.lhapdf.interpolation import Table
from mcmcpdf.theory.flavours import QUARKS

TOTALS = {MOMENTUM: 1.0, **NUMBER_SUMS}
TOLERANCE = 0.01  # of each total, or of one quark where the total is zero
# A number sum converges only as x^B, so a posterior's tail in B leaves some net quarks below any grid. Beside
# the sea there, they change no cross section.
_TAIL = 0.1


@dataclass(frozen=True)
class SumRules:
    """For each rule of TOTALS, every member's integral over the grid's range of x, at its lowest scale."""

    sums: dict[str, Array]
    x_min: float

    def missing(self, rule: str) -> Array:
        """The members that miss the rule's total."""
        return np.flatnonzero(np.abs(self.sums[rule] - TOTALS[rule]) > TOLERANCE * max(TOTALS[rule], 1))

    def is_broken(self, rule: str) -> bool:
        """Whether any member misses the momentum, or the centre or more than a tail of them a number sum."""
        members = self.missing(rule)
        allowed = 0 if rule == MOMENTUM else _TAIL * len(self.sums[rule])
        return len(members) > allowed or 0 in members


def measure_sum_rules(paths: Iterable[Path], info: Metadata) -> SumRules:
    """From the members' files, in order. Evolution conserves the sums, so the first subgrid is enough."""
    rows, x_min = [], 1.0
    for path in paths:
        member = read_member(path, info, most_subgrids=1)
        rows.append(_sums(member))
        x_min = min(x_min, member.x[0])
    return SumRules(dict(zip(TOTALS, np.transpose(rows), strict=True)), x_min)


def _sums(member: Member) -> list[float]:
    """Three Gauss-Legendre nodes in ln x between neighbouring knots integrate the cubics there."""
    nodes, weights = np.polynomial.legendre.leggauss(3)
    widths = np.diff(np.log(member.x))[:, None]
    x = (member.x[:-1, None] * np.exp(widths * (1 + nodes) / 2)).ravel()
    weighted = (widths * weights / 2).reshape(-1, 1) * Table([member])(x, np.full(len(x), member.q[0] ** 2))[
        :, 0
    ]
    numbers = dict(zip(member.flavours, weighted.sum(axis=0), strict=True))
    ids = [1 + QUARKS.index(quark) for quark in NUMBER_SUMS]
    return [(x @ weighted).sum(), *(numbers.get(each, 0) - numbers.get(-each, 0) for each in ids)]
