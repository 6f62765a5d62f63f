"""Figures as plain data, so that the picture and its CSV file hold the same numbers."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mcmcpdf.analysis import Interval
from mcmcpdf.arrays import Array

# A series' `style` picks its colour, dashes and hatching: 0, 1, 2, ... or one of these.
BLACK, GREY = -1, -2


@dataclass(frozen=True)
class Series:
    """`steps` has one more x than y; `vertical` and `horizontal` are lines across the panel at x or at y.

    A `matrix` shows y (rows, columns) in colours from -1 to 1. Labels are plain text.
    """

    kind: Literal["line", "band", "points", "steps", "vertical", "horizontal", "matrix"]
    label: str
    x: ArrayLike = np.nan
    y: ArrayLike = np.nan
    lower: ArrayLike | None = None
    upper: ArrayLike | None = None
    style: int = 0
    in_legend: bool = True
    names: Sequence[str] = ()  # of its points, for the CSV file


@dataclass(frozen=True)
class Panel:
    """`name` identifies the panel in the CSV file. Only the axis labels are read as mathtext."""

    name: str
    series: Sequence[Series]
    x_label: str
    y_label: str
    title: str = ""
    x_log: bool = False
    y_log: bool = False
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    x_ticks: dict[float, str] | None = None  # automatic unless given
    y_ticks: dict[float, str] | None = None


@dataclass(frozen=True)
class Plot:
    """Panels in rows of `columns`. Lengths are in inches; the margins are those of each panel."""

    name: str  # of its files
    caption: str
    panels: Sequence[Panel] = field(repr=False)
    columns: int = 1
    height: float = 2.3  # of a row
    left: float = 0.66
    bottom: float = 0.46


def band(label: str, x: ArrayLike, ends: Interval, style: int, scale: ArrayLike = 1.0) -> Series:
    return Series("band", label, x, ends.centre / scale, ends.lower / scale, ends.upper / scale, style)


def points(
    label: str, x: ArrayLike, y: Array, errors: Array, style: int, names: Sequence[str] = ()
) -> Series:
    return Series("points", label, x, y, y - errors, y + errors, style, names=names)


def histogram(label: str, values: Array, limits: tuple[float, float], style: int = 0) -> Series:
    """A density, normalised to all values, those beyond the limits included."""
    bins = int(np.clip(2 * values.size ** (1 / 3), 8, 60))
    counts, edges = np.histogram(values, bins, limits)
    return Series("steps", label, edges, counts / values.size / np.diff(edges), style=style)


def gaussian(label: str, centre: float, sd: float, limits: tuple[float, float], style: int) -> Series:
    x = np.linspace(*limits, 121)
    density = np.exp(-(((x - centre) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
    return Series("line", label, x, density, style=style)


def guide(level: float) -> Series:
    return Series("horizontal", "guide", y=level, style=GREY, in_legend=False)


def bulk_limits(*samples: Array) -> tuple[float, float]:
    """A range for all but each sample's tails: 0.2% on each side, or 2% if it is small and they are noise."""
    ends = np.array(
        [np.quantile(each, (0.002, 0.998) if each.size > 5000 else (0.02, 0.98)) for each in samples]
    )
    low, high = ends.min(), ends.max()
    margin = 0.12 * (high - low) or 1.0
    return low - margin, high + margin


def render(plot: Plot) -> dict[str, bytes]:
    """The figure as `svg` and `pdf`, and its numbers as `csv`."""
    from mcmcpdf.output.drawing import pictures  # only the processes that draw import matplotlib

    return pictures(plot) | {"csv": _csv(plot)}


def _csv(plot: Plot) -> bytes:
    """One row per drawn point. Steps are listed by their centres, and matrix cells by their two names."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["panel", "series", "x", "y", "lower", "upper", "point"])
    for panel in plot.panels:
        for series in panel.series:
            writer.writerows(_rows(panel.name, series))
    return text.getvalue().encode(errors="replace")


def _rows(panel: str, series: Series) -> list[list[str]]:
    if series.kind == "matrix":
        cells = zip(series.names, np.asarray(series.y), strict=True)
        lines = [Series("line", name, y=row, names=series.names) for name, row in cells]
        return [row for line in lines for row in _rows(panel, line)]
    x = np.asarray(series.x, dtype=float)
    if series.kind == "steps":
        x = (x[1:] + x[:-1]) / 2
    columns = [np.nan if each is None else each for each in (x, series.y, series.lower, series.upper)]
    numbers = np.column_stack(np.broadcast_arrays(*columns)).tolist()
    labels = [_inert(panel), _inert(series.label)]
    return [
        [*labels, *("" if math.isnan(value) else f"{value:.7g}" for value in row), _inert(name)]
        for row, name in zip(numbers, series.names or [""] * len(numbers), strict=True)
        if not all(map(math.isnan, row))  # a break in a line
    ]


def _inert(text: str) -> str:
    """Keep a spreadsheet from reading a user's name as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
