"""What is printed about the minima: their table, and what the fit's own leaves out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mcmcpdf.output.table import Table

if TYPE_CHECKING:
    from mcmcpdf.fitting.minima import Fit

MOST_MINIMA = 5


def _lowest(fit: Fit) -> int:
    return int(np.argmin([minimum.chi2 for minimum in fit.minima]))


def _by_weight(fit: Fit) -> list[int]:
    return np.argsort([-minimum.weight for minimum in fit.minima], kind="stable").tolist()


def minima_tables(names: Sequence[str], fit: Fit) -> list[Table]:
    """The minima side by side, if there are several."""
    if (count := len(fit.minima)) < 2:
        return []
    places = sorted(list(dict.fromkeys([0, _lowest(fit), *_by_weight(fit)]))[:MOST_MINIMA])
    shown = [fit.minima[place] for place in places]
    rows = [
        ("Δχ²", *(f"{minimum.chi2 - fit.chi2:.2f}" for minimum in shown)),
        ("Gaussian weight", *(f"{minimum.weight:.2g}" for minimum in shown)),
        *((name, *(f"{minimum.values[index]:.4g}" for minimum in shown)) for index, name in enumerate(names)),
    ]
    title = f"The {count} minima found"
    if count > MOST_MINIMA:
        title = f"Of the {count} minima found: the fit, the lowest and the heaviest"
    return [Table(title, ("minimum", *(str(place + 1) for place in places)), rows)]


def fit_notes(names: Sequence[str], fit: Fit, points: int) -> list[str]:
    """The fit's χ², and a sentence for each reason not to take its errors at face value."""
    notes = [f"Minimum: χ² = {fit.chi2:.2f} for {points} points and {len(fit.values)} parameters."]
    if fit.runaway_at_fit is not None:
        far = [
            f"{names[at]} = {fit.values[at]:.3g} ± {fit.errors[at]:.2g}"
            for at in np.flatnonzero(fit.runaway_at_fit).tolist()
        ]
        notes.append(
            f"The fit has run away: {', '.join(far)}. The data do not limit "
            f"{'them' if len(far) > 1 else 'it'}, so these values and errors mean nothing. "
            "Give bounds or a prior."
        )
    elif not fit.valid:
        notes.append("MINUIT does not call this minimum valid, so its Hessian errors are unreliable.")
    if lowest := _lowest(fit):
        other = fit.minima[lowest]
        notes.append(
            f"Minimum {lowest + 1} has a lower χ², {other.chi2:.2f}, "
            f"and a Gaussian weight of {other.weight:.2g}."
        )
    if heaviest := _by_weight(fit)[0]:
        other = fit.minima[heaviest]
        at = int(np.argmax(np.abs(other.values - fit.values) / fit.errors))
        notes.append(
            f"Minimum {heaviest + 1}, where {names[at]} is {other.values[at]:.4g} instead of "
            f"{fit.values[at]:.4g}, outweighs the fit's, so Hessian errors leave out most of the posterior. "
            "If that region is unphysical, exclude it with a bound or a prior."
        )
    return notes
