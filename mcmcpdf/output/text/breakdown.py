"""Each data set's χ², as `predict`, `fit` and `run` print it."""

from typing import Any

from mcmcpdf.output.table import Table
from mcmcpdf.studies.breakdown import Breakdown


def breakdown_table(found: Breakdown, title: str) -> Table:
    """Each set on its own, and in the last column the terms that add up to the total."""
    rows = [
        (each.name, str(each.points), *_with_mean(each.chi2, each.points), f"{each.partial_chi2:.2f}")
        for each in found.sets
    ]
    rows += [
        ("correlated shifts", "", "", "", f"{found.shifts:.2f}"),
        ("logarithmic term", "", "", "", f"{found.logarithms:.2f}"),
        ("total", str(found.points), *_with_mean(found.total, found.points), f"{found.total:.2f}"),
    ]
    return Table(title, ("data set", "points", "χ²", "per point", "part of the total"), rows)


def _with_mean(chi2: float, points: int) -> tuple[str, str]:
    return f"{chi2:.2f}", f"{chi2 / points:.2f}"


def sets_json(found: Breakdown) -> list[dict[str, Any]]:
    """The key `sets`: `name`, `points`, `chi2` and `partial_chi2` of each."""
    return [dict(vars(each)) for each in found.sets]
