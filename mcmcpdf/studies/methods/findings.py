"""All the numbers that `compare` prints and draws."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.optimise.envelope import median_shortfall
from mcmcpdf.studies.methods.comparison import Comparison
from mcmcpdf.studies.methods.disagreement import disagreements
from mcmcpdf.studies.methods.intervals import CONTOUR_POINTS, Intervals
from mcmcpdf.studies.methods.variations import classify, variation_errors
from mcmcpdf.studies.pdf_bands import PdfPoints
from mcmcpdf.studies.quantities import Quantities, is_pdf
from mcmcpdf.studies.result import Result

_BANDED = ("posterior", "hessian", "replicas", "asymmetric", "envelope", "gaussian", "dynamic", "tolerance")


class Findings:
    """`others` are runs that vary the compared one; `accuracy` is what is asked of the replicas."""

    def __init__(self, comparison: Comparison, others: Mapping[str, Result], accuracy: float) -> None:
        self.comparison, self.accuracy = comparison, accuracy
        self.variations = classify(comparison.result, others)
        self.disagreements = disagreements(comparison)
        self.replica_check = comparison.replica_check(accuracy)
        self.profiles = (
            comparison.profile(comparison.chosen) if comparison.fit and comparison.chosen else None
        )
        self.points = PdfPoints.for_figures(comparison.posterior, comparison.q2)

    @cached_property
    def _grid(self) -> Quantities:
        return Quantities(self.comparison.posterior, self.points.names)

    @cached_property
    def bands(self) -> dict[str, Intervals]:
        """By method, over the report's flavours and x."""
        return self.comparison.intervals_of(self._grid, _BANDED)

    @cached_property
    def band_errors(self) -> dict[str, Array]:
        own = self.comparison
        return variation_errors(own.result, self.variations, self._grid.names, self.bands[own.reference])

    @cached_property
    def varied(self) -> tuple[list[str], Intervals, dict[str, Array]]:
        """The quantities that all the runs share, their central intervals and their errors of each kind."""
        own, runs = self.comparison, [each.result for each in self.variations.values()]
        names = [name for name in own.names if is_pdf(name) or all(name in run.names for run in runs)]
        central = own.intervals[own.reference].select([own.names.index(name) for name in names])
        return names, central, variation_errors(own.result, self.variations, names, central)

    @cached_property
    def shortfall(self) -> tuple[float, float]:
        """The median factor by which the envelope is narrower than the Hessian error: found, and expected."""
        found = self.comparison.intervals
        share = np.nanmedian(found["hessian"].in_widths(found["envelope"].half_width))
        return 1 / share if share else np.inf, median_shortfall(
            len(self.comparison.result.names), CONTOUR_POINTS
        )
