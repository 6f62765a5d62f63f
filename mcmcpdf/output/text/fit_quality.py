"""What the summary says about a poor fit, and about the likelihood's allowance for one."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mcmcpdf.output.table import Table

if TYPE_CHECKING:
    from mcmcpdf.store import StoredResult

POOR_P_VALUE = 0.01
RECOMMENDED = "likelihood: {offsets: true, error_scales: true}"


class Quality(NamedTuple):
    chi2: float
    points: int
    degrees_of_freedom: int
    p_value: float
    scale_factor: float  # the Particle Data Group's: √(χ² / degrees of freedom), and at least 1


def quality(result: StoredResult) -> Quality | None:
    """The χ² test at the minimum, or at the networks' mean. Free scales or heavy tails leave no χ² law."""
    from scipy.special import chdtrc

    settings, points = result.card.likelihood, result.data.points
    degrees = points - len(result.card.free_names)
    if settings.error_scales or settings.outliers or degrees < 1:
        return None
    chi2 = result.fit.chi2 if result.fit else result.record("mean_chi2")
    p_value = float(chdtrc(degrees, max(chi2, 0)))
    return Quality(chi2, points, degrees, p_value, math.sqrt(max(1, chi2 / degrees)))


def quality_notes(result: StoredResult) -> list[str]:
    if (found := quality(result)) is None:
        return []
    notes = [] if result.fit else [f"Mean of the networks: χ² = {found.chi2:.2f} for {found.points} points."]
    if found.p_value < POOR_P_VALUE:
        remedy = (
            "A card without a network can allow for it with"
            if result.card.network
            else "To allow for it, set"
        )
        notes.append(
            f"The fit is too poor for its errors to be believed: χ² = {found.chi2:.0f} for "
            f"{found.points} points has p = {found.p_value:.1g} (PDG scale factor {found.scale_factor:.2f}). "
            f"`mcmcpdf tension` finds the sets at fault. {remedy} `{RECOMMENDED}`."
        )
    return notes


def set_estimates(result: StoredResult) -> list[dict[str, Any]]:
    """Each set's offset and scale as (median, lower, upper) of 68%, if the likelihood has them."""
    settings = result.card.likelihood
    if not (settings.offsets or settings.error_scales):
        return []
    from mcmcpdf.analysis import interval
    from mcmcpdf.model.likelihood.set_parameters import SetParameters

    parameters = SetParameters(settings, result.data)
    # Quantiles carry over to the offsets, which rise with their scores.
    ends = np.array(
        [
            list(vars(interval(result.samples(name).ravel())).values())
            for name in result.names[-parameters.count :]
        ]
    ).T
    rows = zip(result.data.sets, parameters.offsets(ends).T, parameters.scales(ends).T, strict=True)
    return [{"name": each.name, "offset": offset, "scale": scale} for each, offset, scale in rows]


def set_tables(result: StoredResult) -> list[Table]:
    rows = [
        (
            f"{number} {each['name']}",
            "{:+.2f} ({:+.2f} to {:+.2f})".format(*100 * each["offset"]) if each["offset"].any() else "fixed",
            "{:.2f} ({:.2f} to {:.2f})".format(*each["scale"]) if np.ptp(each["scale"]) else "fixed",
        )
        for number, each in enumerate(set_estimates(result), 1)
    ]
    title = "What the likelihood allows for: medians and 68% intervals. offset_k above is a normal score"
    return [Table(title, ("data set", "offset of the data [%]", "scale of the errors"), rows)] if rows else []
