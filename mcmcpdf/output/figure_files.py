"""A figure's files: the picture as SVG and PDF, and its numbers as CSV."""

import csv
import io
import math

import numpy as np

from mcmcpdf.output.plot import Plot, Series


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
