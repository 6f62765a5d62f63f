"""What an observable needs to know of the PDFs, whether they are evolved or read from a table."""

from typing import Protocol

from mcmcpdf.arrays import Array
from mcmcpdf.theory.qcd.coupling import Qcd
from mcmcpdf.theory.xspace.grid import Grid


class Partons(Protocol):
    """`size` sets of PDFs: the responses to each input value, or the members of a published set."""

    qcd: Qcd
    grid: Grid
    size: int
    has_intrinsic_charm: bool

    def coupling(self, q2: Array, nf: int) -> Array:
        """a = α_s / 4π with `nf` flavours."""

    def pull(self, rows: Array, q2: Array, nf: int) -> Array:
        """Rows (CHANNELS, points, nodes) applied to the PDFs at each point's scale: (points, size)."""
