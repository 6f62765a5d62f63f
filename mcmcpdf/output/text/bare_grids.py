"""What `predict --grid` prints."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.output.table import Table, paragraphs
from mcmcpdf.studies.published.bare_grids import GridPrediction


def grid_table(found: GridPrediction) -> Table:
    """Each bin's edges, value and relative errors."""
    errors = (found.pdf_errors, found.alpha_s_errors, found.scale_errors)
    rows = [
        (
            ", ".join(f"{low:g}" if low == high else f"{low:g} to {high:g}" for low, high in limits),
            f"{value:.6g}",
            *(_percent(each[:, at], value) for each in errors),
        )
        for at, (limits, value) in enumerate(zip(found.limits, found.values, strict=True))
    ]
    title = f"{found.file.name} at {found.order}, with {found.source}"
    return Table(title, ("bin", "value", "PDFs, 68%", "α_s", "scales, 7-point"), rows)


def _percent(errors: Array, value: float) -> str:
    if not (value and errors.any() and np.isfinite(errors).all()):
        return "n/a"
    down, up = 100 * errors / abs(value)
    return f"+{up:.2f}% -{down:.2f}%"


def grids_text(grids: Sequence[GridPrediction]) -> str:
    """A table for each grid, and each note once: with its grid's name, unless it holds for all."""
    notes = dict.fromkeys(
        note if all(note in other.notes for other in grids) else f"{each.file.name}, {each.source}: {note}"
        for each in grids
        for note in each.notes
    )
    return paragraphs(*map(grid_table, grids), "\n".join(notes))


def grids_json(grids: Sequence[GridPrediction]) -> dict[str, Any]:
    """`errors` is the mean of the PDF errors down and up."""
    return {
        "grids": [
            {
                "file": str(each.file),
                "pdfs": each.source,
                "order": each.order,
                "limits": each.limits,
                "predictions": each.values,
                "errors": each.pdf_errors.mean(axis=0),
                **{
                    key: dict(zip(("down", "up"), getattr(each, key), strict=True))
                    for key in ("pdf_errors", "alpha_s_errors", "scale_errors")
                },
                "notes": each.notes,
            }
            for each in grids
        ]
    }
