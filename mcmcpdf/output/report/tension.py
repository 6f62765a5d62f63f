"""Whether the data sets agree with each other."""

import numpy as np

from mcmcpdf.output.page.section import Section, Subject
from mcmcpdf.output.plot import Panel, Plot, Series, guide
from mcmcpdf.output.report.pdfs import LABELS
from mcmcpdf.output.text.tension import findings, tension_tables
from mcmcpdf.studies.tension import FLAVOURS, MOST_SETS, Tension, X, find_tension

DRAWN_SETS = 4


def tension(subject: Subject) -> Section:
    result, title = subject.result, "Tension between data sets"
    if not 1 < len(result.posterior.data.sets) <= MOST_SETS:
        return Section(title, [])
    found = find_tension(result, subject.q2)
    return Section(title, [*findings(found, result), *tension_tables(found, result), _removals(found)])


def _removals(found: Tension) -> Plot:
    drawn = np.argsort([-np.abs(each.shifts).max() for each in found.removals])[:DRAWN_SETS]
    panels = []
    for row, flavour in enumerate(FLAVOURS):
        series = [
            Series("line", found.names[number][:30], X, found.removals[number].shifts[row], style=style)
            for style, number in enumerate(drawn)
        ]
        label = rf"move of $x{LABELS[flavour]}$ [$\sigma$]"
        panels.append(Panel(flavour, [*map(guide, (-1, 1)), *series], "$x$", label, x_log=True))
    caption = (
        f"How the PDFs at Q² = {found.q2:g} GeV² move when a set is left out, in standard deviations of the "
        "fit to all sets, for the sets that move them most."
    )
    return Plot("left-out", caption, panels, columns=2, height=1.7)
