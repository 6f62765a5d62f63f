"""Whether the data sets agree with each other."""

import numpy as np

from mcmcpdf.output.bands import BandFigures, symbol
from mcmcpdf.output.page.section import Item
from mcmcpdf.output.plot import Plot, Series, guide
from mcmcpdf.output.report.subject import Subject
from mcmcpdf.output.text.tension import findings, tension_tables
from mcmcpdf.studies.tension import MOST_SETS, Tension, find_tension

DRAWN_SETS = 4


def tension(subject: Subject) -> list[Item]:
    """What `tension` prints, and how the PDFs move without a set."""
    if not 1 < len(subject.result.posterior.data.sets) <= MOST_SETS:
        return []
    found = find_tension(subject.result, subject.q2)
    return [*findings(found), *tension_tables(found), _removals(found)]


def _removals(found: Tension) -> Plot:
    drawn = np.argsort([-np.abs(each.shifts).max() for each in found.removals])[:DRAWN_SETS]
    figures, panels = BandFigures(found.pdf_points), []
    for row, flavour in enumerate(found.pdf_points.flavours):
        series = [
            Series(
                "line",
                found.names[number],
                found.pdf_points.x,
                found.removals[number].shifts[row],
                style=style,
            )
            for style, number in enumerate(drawn)
        ]
        label = rf"move of $x{symbol(flavour)}$ [$\sigma$]"
        panels.append(figures.panel(flavour, [*map(guide, (-1, 1)), *series], label))
    caption = (
        "How the PDFs move when a set is left out, in standard deviations of the fit to all sets, for the "
        "sets that move them most."
    )
    return figures.plot("left-out", caption, panels, "without one set")
