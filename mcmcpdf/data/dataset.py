"""One measurement, as every reader returns it."""

from collections.abc import Mapping
from dataclasses import field, replace
from typing import Literal, Self

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.records import record


@record
class DisProcess:
    """Inclusive or heavy-flavour scattering of a charged lepton or a neutrino, per nucleon of the target.

    | `quantity`        | what is measured |
    | ----------------- | ---------------- |
    | `reduced`         | σ_r |
    | `differential`    | d²σ/dx dQ² in pb/GeV² |
    | `differential_xy` | d²σ/dx dy in pb |
    | `per_energy`      | (1/E) d²σ/dx dy in 10⁻³⁸ cm²/GeV, for a beam of energy E on a target at rest |
    | `dimuon`          | NuTeV's form of that, times 100 π / (G_F² M), which has no unit |
    | `F2`, `FL`, `xF3` | the structure function |
    """

    current: Literal["NC", "CC"]
    quantity: Literal["reduced", "differential", "differential_xy", "per_energy", "dimuon", "F2", "FL", "xF3"]
    # +1, -1 or, in NC, 0 for the average of both beams. In CC it is the charge of the W that the target
    # absorbs, so a neutrino has +1 and an antineutrino -1.
    lepton_charge: int
    target: Literal["proton", "deuteron", "deuteron/proton", "nucleus"] = "proton"
    flavour: Literal["all", "charm", "bottom"] = "all"
    neutrino: bool = False  # whether the beam is of neutrinos or antineutrinos
    polarisation: float = 0.0  # of a charged beam: (right-handed - left-handed) / all
    nucleus: tuple[float, float] | None = None  # Z and A, if the target is "nucleus"
    # Each multiplies the predictions, with one entry for each point before cuts.
    factors: Array | None = None
    massive_nnlo_factors: Array | None = None  # only at NNLO in a scheme with massive quarks

    @property
    def is_cross_section(self) -> bool:
        """Whether the quantity depends on the inelasticity y, as a structure function does not."""
        return self.quantity not in ("F2", "FL", "xF3")

    @property
    def proton_fraction(self) -> float:
        """Z / A: the share of protons among the nucleons. Of deuteron/proton, that of the numerator."""
        if self.nucleus is not None:
            return self.nucleus[0] / self.nucleus[1]
        return 1.0 if self.target == "proton" else 0.5


@record
class GridFile:
    """A PineAPPL grid or FK table."""

    name: str
    factors: Array  # multiply its bins: one for all, or one each
    has_k_factors: bool = False  # whether `factors` make up for the orders that the grid lacks
    path: str = ""  # empty if the file is absent, as it may be if only dropped points need it
    digest: str = ""
    nnlo_factors: Array | None = None  # multiply the bins of an NLO grid in an NNLO fit, and no others
    shift: int = 0  # how many points between the previous grid's last bin and this one's first have no bin


@record
class GridProcess:
    """A process computed from PineAPPL grids: each operand concatenates the bins of its grids.

    `ratio_of_sums` is the sum of the first half of the operands over the sum of the second half.
    """

    operands: tuple[tuple[GridFile, ...], ...]
    operation: Literal["none", "sum", "ratio", "asymmetry", "ratio_of_sums"]
    factors: Array  # multiply the result: one for each point before cuts


@record
class DataSet:
    """Points with absolute errors. Errors marked `scaled` are multiplicative: they follow the prediction."""

    name: str
    process: DisProcess | GridProcess
    kinematics: dict[str, Array]  # DIS: x, q2 and, for a cross section, y
    rows: Array  # each point's index in its file, from 0
    values: Array
    statistical: Array
    uncorrelated_scaled: Array
    uncorrelated_fixed: Array
    sources: tuple[str, ...]  # a name that several sets use is one nuisance parameter
    correlated: Array  # (points, sources)
    scaled: Array  # (sources,) bool
    # The kind of each error. These are uncertainties of the prediction; all others are experimental.
    theory_sources: tuple[str, ...] = field(default=(), compare=False)  # some of `sources`
    # The part of the two uncorrelated errors, in quadrature, that is theory's.
    uncorrelated_theory: Array | None = field(default=None, compare=False)

    @property
    def diagonal_variance(self) -> Array:
        """The sum of the squares of each point's statistical and uncorrelated errors."""
        return self.statistical**2 + self.uncorrelated_scaled**2 + self.uncorrelated_fixed**2

    def select(self, points: Array) -> Self:
        """Only the given points (a mask or indices), and only the sources that move them."""
        theory = self.uncorrelated_theory
        return replace(
            self,
            kinematics={name: values[points] for name, values in self.kinematics.items()},
            rows=self.rows[points],
            values=self.values[points],
            statistical=self.statistical[points],
            uncorrelated_scaled=self.uncorrelated_scaled[points],
            uncorrelated_fixed=self.uncorrelated_fixed[points],
            uncorrelated_theory=None if theory is None else theory[points],
            correlated=self.correlated[points],
        ).select_sources(np.count_nonzero(self.correlated[points], axis=0) > 0)

    def select_sources(self, mask: Array) -> Self:
        """Only the correlated sources that the mask marks."""
        sources = tuple(self.sources[index] for index in np.flatnonzero(mask))
        of_theory = set(self.theory_sources)
        return replace(
            self,
            sources=sources,
            correlated=self.correlated[:, mask],
            scaled=self.scaled[mask],
            theory_sources=tuple(name for name in sources if name in of_theory),
        )

    def with_values(self, values: Array) -> Self:
        """The same measurement with another outcome. All but additive errors keep their relative size."""
        follows = (self.values > 0) & (not self.is_asymmetry)
        ratios = np.divide(values, self.values, out=np.ones(len(values)), where=follows)
        return replace(
            self,
            values=values,
            statistical=self.statistical * np.abs(ratios),
            uncorrelated_scaled=self.uncorrelated_scaled * np.abs(ratios),
            correlated=self.correlated * np.where(self.scaled, ratios[:, None], 1.0),
        )

    def rename_sources(self, names: Mapping[str, str]) -> Self:
        """With each source that `names` has under its new name."""
        return replace(
            self,
            sources=tuple(names.get(name, name) for name in self.sources),
            theory_sources=tuple(names.get(name, name) for name in self.theory_sources),
        )

    @property
    def is_asymmetry(self) -> bool:
        """Whether the values are (A - B) / (A + B), whose errors do not scale with them."""
        return isinstance(self.process, GridProcess) and self.process.operation == "asymmetry"


def own_prefix(set_name: str) -> str:
    """What starts the name of a source that no other set can share."""
    return f"{set_name}:"
