"""What is said of where the prior decides."""

from collections.abc import Mapping
from typing import Any

from mcmcpdf.studies.prior_reach import PriorReach

_MOST_REASONS = 8


def constraint_notes(reasons: Mapping[str, str]) -> list[str]:
    """The parameters that the prior constrains; if they are few, with the reasons."""
    named = "; ".join(f"{name} ({reason})" for name, reason in reasons.items())
    if len(reasons) > _MOST_REASONS:
        named = f"{', '.join(reasons)}. `summary --json` gives the reasons"
    return [f"Constrained by the prior, not by the data alone: {named}."] if reasons else []


def _stretch(low: float, high: float, reach: PriorReach) -> str:
    from_start, to_end = low == reach.points.x[0], high == reach.points.x[-1]
    if from_start and to_end:
        return "all x"
    if from_start or to_end:
        return f"x ≤ {high:g}" if from_start else f"x ≥ {low:g}"
    return f"x ≈ {low:g}" if low == high else f"{low:g} ≤ x ≤ {high:g}"


def reach_notes(reach: PriorReach | None) -> list[str]:
    """The directions that the data fix, and the x at which the prior decides each flavour's error."""
    if reach is None:
        return []
    regions = [
        f"{flavour} at {' and '.join(_stretch(*each, reach) for each in stretches)}"
        for flavour, stretches in reach.regions.items()
        if stretches
    ]
    x, scale = reach.points.x, f"At Q² = {reach.points.q2:g} GeV²"
    rest = ", and the prior decides the others" if reach.fixed_directions < reach.directions else ""
    return [
        f"The data fix {reach.fixed_directions} of the {reach.directions} directions in which "
        f"the fit can move{rest}.",
        f"{scale} the prior decides most of the error of {'; '.join(regions)}."
        if regions
        else f"{scale} the data decide most of every flavour's error, for x from {x[0]:g} to {x[-1]:g}.",
    ]


def reach_json(reach: PriorReach | None) -> dict[str, Any] | None:
    """The key `prior_reach`."""
    if reach is None:
        return None
    return {
        "directions": reach.directions,
        "fixed_directions": reach.fixed_directions,
        "q2": reach.points.q2,
        "x": reach.points.x,
        "shares": dict(zip(reach.points.flavours, reach.shares, strict=True)),
        "regions": reach.regions,
    }
