"""What the report is about, and what each of its sections hands back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mcmcpdf.analysis import IntervalKind
from mcmcpdf.output.plot import Plot
from mcmcpdf.output.table import Table
from mcmcpdf.studies.published.pdf_set import LhapdfSet
from mcmcpdf.studies.result import Result

# Each method keeps its look in all figures; overlaid runs and sets follow.
POSTERIOR, HESSIAN, REPLICAS, FIRST_OVERLAY = range(4)


@dataclass(frozen=True)
class Subject:
    """One run, reported in full, and the runs and sets that are overlaid on it."""

    name: str
    result: Result
    others: dict[str, Result] = field(default_factory=dict)
    sets: Sequence[LhapdfSet] = ()
    q2: float = 10.0  # GeV², of the PDF figures
    interval: IntervalKind = "equal-tailed"


@dataclass(frozen=True)
class Section:
    """Plain paragraphs, tables and figures, in the order shown. `passed` colours a verdict."""

    title: str
    items: Sequence[str | Table | Plot]
    passed: bool | None = None


def samples_label(result: Result) -> str:
    return "posterior" if result.stored.chains else "replicas"
