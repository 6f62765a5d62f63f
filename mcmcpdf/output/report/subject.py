"""What a report is about."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from mcmcpdf.analysis import Interval, IntervalKind
from mcmcpdf.output.bands import BandFigures
from mcmcpdf.studies.agreement import Agreement, agreement
from mcmcpdf.studies.headline import headline
from mcmcpdf.studies.kinematic_plane import measured_range
from mcmcpdf.studies.pdf_bands import USUAL_X_RANGE, PdfPoints, sample_band
from mcmcpdf.studies.prior_reach import PriorReach, prior_reach
from mcmcpdf.studies.published.pdf_set import LhapdfSet
from mcmcpdf.studies.quantities import Quantities
from mcmcpdf.studies.result import Result


@dataclass(frozen=True)
class Subject:
    """One run, reported in full, and the runs and sets that are overlaid on it, by their labels.

    It keeps the numbers that several sections show.
    """

    name: str
    result: Result
    others: Mapping[str, Result] = field(default_factory=dict)
    sets: Mapping[str, LhapdfSet] = field(default_factory=dict)
    q2: float = 10.0  # GeV², of the PDF figures
    interval: IntervalKind = "equal-tailed"
    x_range: tuple[float, float] = USUAL_X_RANGE
    ratio_range: tuple[float, float] | None = None

    @property
    def samples_label(self) -> str:
        """What the run's samples are."""
        return "posterior" if self.result.stored.chains else "replicas"

    @cached_property
    def figures(self) -> BandFigures:
        """The points and ranges of the PDF figures."""
        posterior = self.result.posterior
        points = PdfPoints.for_figures(posterior, self.q2, self.x_range)
        return BandFigures(points, measured_range(posterior.data.sets), self.ratio_range)

    @cached_property
    def band(self) -> Interval:
        """The run's own, on the points of `figures`."""
        return sample_band(self.result, self.figures.points, self.interval)

    @cached_property
    def headline(self) -> Quantities:
        """The parameters or PDF values whose distributions and chains are shown."""
        return headline(self.result.posterior, self.result.theta[0], self.q2)

    @cached_property
    def agreement(self) -> Agreement:
        """Of the data with the theory."""
        return agreement(self.result)

    @cached_property
    def prior_reach(self) -> PriorReach | None:
        """None for flat priors, and for a run without chains, which has no prior."""
        return prior_reach(self.result, self.q2) if self.result.stored.chains else None
