"""One measurement, as every reader returns it."""

from typing import Literal

from mcmcpdf.arrays import Array
from mcmcpdf.records import record


@record
class DisProcess:
    """Inclusive or heavy-flavour scattering of an unpolarised charged lepton.

    `reduced` is σ_r, `differential` is d²σ/dx dQ² in pb/GeV², and `F2` is the structure function.
    """

    current: Literal["NC", "CC"]
    quantity: Literal["reduced", "differential", "F2"]
    lepton_charge: int
    target: Literal["proton", "deuteron", "deuteron/proton"] = "proton"
    flavour: Literal["all", "charm", "bottom"] = "all"


@record
class GridProcess:
    """A process computed from PineAPPL grids: each operand concatenates the bins of its grids."""

    operands: tuple[tuple[str, ...], ...]
    operation: Literal["none", "ratio", "asymmetry"]
    factor: float = 1.0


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
