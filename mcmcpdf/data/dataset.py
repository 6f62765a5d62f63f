"""One measurement, as every reader returns it."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.records import record


@record
class DisProcess:
    """Inclusive or heavy-flavour scattering of an unpolarised charged lepton.

    `reduced` is σ_r, `differential` is d²σ/dx dQ² in pb/GeV², and `F2` is the structure function.
    """

    current: Literal["NC", "CC"]
    quantity: Literal["reduced", "differential", "F2"]
    lepton_charge: int  # +1, -1 or, in NC, 0 for the average of both beams
    target: Literal["proton", "deuteron", "deuteron/proton"] = "proton"
    flavour: Literal["all", "charm", "bottom"] = "all"


@record
class GridFile:
    """A PineAPPL grid or FK table."""

    name: str
    factors: Array  # multiply its bins: one for all, or one each
    has_k_factors: bool = False
    path: str = ""
    digest: str = ""


@record
class GridProcess:
    """A process computed from PineAPPL grids: each operand concatenates the bins of its grids."""

    operands: tuple[tuple[GridFile, ...], ...]
    operation: Literal["none", "sum", "ratio", "asymmetry"]
    factors: Array  # multiply the result: one for each point before cuts


@record
class DataSet:
    """Points with absolute errors. Errors marked `scaled` are multiplicative: they follow the prediction."""

    name: str
    process: DisProcess | GridProcess
    kinematics: dict[str, Array]  # DIS: x, q2 and, unless the quantity is F2, y
    rows: Array  # each point's index in its file, from 0
    values: Array
    statistical: Array
    uncorrelated_scaled: Array
    uncorrelated_fixed: Array
    sources: tuple[str, ...]  # a name that several sets use is one nuisance parameter
    correlated: Array  # (points, sources)
    scaled: Array  # (sources,) bool

    @property
    def diagonal_variance(self) -> Array:
        return self.statistical**2 + self.uncorrelated_scaled**2 + self.uncorrelated_fixed**2

    def select(self, points: Array) -> Self:
        """Only the given points (a mask or indices), and only the sources that move them."""
        return replace(
            self,
            kinematics={name: values[points] for name, values in self.kinematics.items()},
            rows=self.rows[points],
            values=self.values[points],
            statistical=self.statistical[points],
            uncorrelated_scaled=self.uncorrelated_scaled[points],
            uncorrelated_fixed=self.uncorrelated_fixed[points],
            correlated=self.correlated[points],
        ).select_sources(np.count_nonzero(self.correlated[points], axis=0) > 0)

    def select_sources(self, mask: Array) -> Self:
        sources = tuple(self.sources[index] for index in np.flatnonzero(mask))
        return replace(self, sources=sources, correlated=self.correlated[:, mask], scaled=self.scaled[mask])


def own_prefix(set_name: str) -> str:
    """What starts the name of a source that no other set can share."""
    return f"{set_name}:"
