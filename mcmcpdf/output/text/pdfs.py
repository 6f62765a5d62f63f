"""PDF values as a table, for results whose parameters say little."""

from typing import Any

import numpy as np

from mcmcpdf.output.table import Table, asymmetric, plus_minus
from mcmcpdf.studies.pdf_summary import PdfSummary


def _cell(value: float, down: float, up: float) -> str:
    return plus_minus(value, up) if np.isclose(down, up, 1e-6, 0) else asymmetric(value, down, up)


def pdf_table(found: PdfSummary, errors: str) -> Table:
    """A row for each flavour. `errors` says what the band is."""
    points, band = found.points, found.band
    cells = np.stack([band.centre, band.centre - band.lower, band.upper - band.centre], axis=-1)
    rows = [
        (flavour, *(_cell(*cell) for cell in row))
        for flavour, row in zip(points.flavours, cells, strict=True)
    ]
    header = ("x f", *(f"x = {x:g}" for x in points.x))
    return Table(f"PDFs at Q² = {points.q2:g} GeV², with {errors}", header, rows)


def pdfs_json(found: PdfSummary) -> dict[str, Any]:
    """The key `pdfs`: each value's `centre`, `lower` and `upper`, by a name such as g(0.01,10)."""
    points, band = found.points, found.band
    ends = zip(band.centre.ravel(), band.lower.ravel(), band.upper.ravel(), strict=True)
    return {
        name: dict(zip(("centre", "lower", "upper"), each, strict=True))
        for name, each in zip(points.names, ends, strict=True)
    }
