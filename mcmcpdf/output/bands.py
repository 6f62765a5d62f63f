"""Figures of PDF bands, for the report and the comparison alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mcmcpdf.analysis import Interval
from mcmcpdf.arrays import Array
from mcmcpdf.errors import InputError
from mcmcpdf.output.plot import GREY, Panel, Plot, Series, band
from mcmcpdf.studies.pdf_bands import PdfPoints, select
from mcmcpdf.studies.variations.bands import Budget

# Each method keeps its look in all figures; overlaid runs and sets follow.
POSTERIOR, HESSIAN, REPLICAS, FIRST_OVERLAY = range(4)

_SYMBOLS = {"singlet": r"\Sigma", "sv": r"(s - \bar{s})"}
_EITHER_SIGN = ("sv",)  # so a ratio means nothing


class Band(NamedTuple):
    """A band (flavours, x), with its entry in the legend and its style."""

    label: str
    ends: Interval
    style: int


def symbol(flavour: str) -> str:
    """A flavour's name as mathtext."""
    if flavour in _SYMBOLS:
        return _SYMBOLS[flavour]
    if flavour.endswith("bar"):
        return rf"\bar{{{flavour.removesuffix('bar')}}}"
    return f"{flavour[0]}_v" if flavour.endswith("v") else flavour


def scale_heading(q2: float) -> str:
    """The line by which a figure states its scale."""
    return f"Q² = {q2:g} GeV²"


@dataclass(frozen=True)
class BandFigures:
    """Figures with a panel for each flavour. Outside the `measured` range in x, they are shaded."""

    points: PdfPoints
    measured: tuple[float, float] | None = None
    ratio_range: tuple[float, float] | None = None  # automatic unless given

    def __post_init__(self) -> None:
        if self.ratio_range and not -np.inf < self.ratio_range[0] < self.ratio_range[1] < np.inf:
            raise InputError("the range of the ratios must rise from one number to another, such as 0.8 1.2")

    def panel(
        self,
        flavour: str,
        series: Sequence[Series],
        y_label: str,
        y_range: tuple[float, float] | None = None,
        linear: bool = False,
    ) -> Panel:
        """A panel against x."""
        low, high = float(self.points.x[0]), float(self.points.x[-1])
        ends = (0.0 if linear and low < 0.01 else low, 1.0 if high >= 0.8 else high)
        if self.measured:
            outside = [
                each
                for each in ((ends[0], self.measured[0]), (self.measured[1], ends[1]))
                if each[0] < each[1]
            ]
            series = [*series, *(Series("span", "no data", each, style=GREY) for each in outside)]
        return Panel(flavour, series, "$x$", y_label, x_log=not linear, x_range=ends, y_range=y_range)

    def plot(self, name: str, caption: str, panels: Sequence[Panel], heading: str = "") -> Plot:
        """The panels in two columns, under the scale."""
        heading = ", ".join(filter(None, (scale_heading(self.points.q2), heading)))
        return Plot(name, caption, panels, 2, height=1.85, heading=heading)

    def values(self, name: str, caption: str, bands: Sequence[Band], linear: bool = False) -> Plot:
        """The bands as they are. A linear axis in x is for large x, so it scales its panels to x > 0.1."""
        panels = []
        for row, flavour in self._drawn(bands[0]):
            series = [band(label, self.points.x, select(ends, row), style) for label, ends, style in bands]
            y_range = _range_of(series, self.points.x > 0.1) if linear else None
            panels.append(self.panel(flavour, series, f"$x{symbol(flavour)}$", y_range, linear))
        return self.plot(name, caption, panels)

    def ratios(self, name: str, bands: Sequence[Band]) -> Plot:
        """The bands over the centre of the first, where that is positive."""
        panels = []
        for row, flavour in self._drawn(bands[0]):
            if flavour not in _EITHER_SIGN:
                centre = bands[0].ends.centre[row]
                scale = np.where(centre > 0, centre, np.nan)
                series = [
                    band(label, self.points.x, select(ends, row), style, scale)
                    for label, ends, style in bands
                ]
                label = f"${symbol(flavour)}$ / reference"
                panels.append(self.panel(flavour, series, label, self.ratio_range or ratio_range(series)))
        caption = (
            f"The same, divided by the central value of the first ({bands[0].label}) where that is positive."
        )
        return self.plot(f"{name}-ratio", caption, panels, f"reference: {bands[0].label}")

    def both(self, name: str, caption: str, bands: Sequence[Band]) -> list[Plot]:
        """The `values` and the `ratios`."""
        return [self.values(name, caption, bands), self.ratios(name, bands)]

    def variations(self, budget: Budget) -> list[Plot]:
        """The experimental band, and the wider ones with each further kind of error."""
        bands = [
            Band(
                f"and {kind}" if style else kind, self.points.band(ends.centre, ends.lower, ends.upper), style
            )
            for style, (kind, ends) in enumerate(budget.growing_bands().items())
        ]
        return self.both("variations", "Each band adds one more kind of error in quadrature.", bands)

    def _drawn(self, first: Band) -> list[tuple[int, str]]:
        return [
            (row, flavour) for row, flavour in enumerate(self.points.flavours) if first.ends.centre[row].any()
        ]


def _range_of(series: Sequence[Series], chosen: Array) -> tuple[float, float] | None:
    ends = np.array([[each.lower, each.upper] for each in series])[..., chosen]
    ends = ends[np.isfinite(ends)]
    return (1.1 * min(0, ends.min()), 1.1 * max(0, ends.max())) if ends.any() else None


def ratio_range(series: Sequence[Series]) -> tuple[float, float]:
    """Wide enough for most of every band; its ends, where nothing is measured, may run off."""
    distances = np.abs(np.array([[each.lower, each.upper] for each in series]) - 1).max(axis=(0, 1))
    reach = float(np.clip(1.4 * np.quantile(np.nan_to_num(distances), 0.7), 0.02, 1))
    return 1 - reach, 1 + reach
