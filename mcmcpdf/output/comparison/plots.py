"""The comparison's figures."""

import numpy as np

from mcmcpdf.analysis.replica_accuracy import ASPECTS
from mcmcpdf.arrays import Array
from mcmcpdf.output.bands import HESSIAN, POSTERIOR, REPLICAS, Band, BandFigures, symbol
from mcmcpdf.output.plot import GREY, Panel, Plot, Series, guide
from mcmcpdf.studies.kinematic_plane import measured_range
from mcmcpdf.studies.methods.comparison import Comparison
from mcmcpdf.studies.methods.findings import Findings
from mcmcpdf.studies.methods.intervals import Intervals

STYLES = {
    "posterior": POSTERIOR,
    "hessian": HESSIAN,
    "replicas": REPLICAS,
    "lagrange": 3,
    "asymmetric": 4,
    "envelope": 5,
}

_PER_PANEL = 15  # quantities


def _relative(found: Intervals, reference: Intervals) -> tuple[Array, Array, Array]:
    """The centre and 68% ends, from the reference's centre in its half-widths."""
    centre, lower, upper = reference.in_widths(
        np.array([found.centre, found.lower[0], found.upper[0]]) - reference.centre
    )
    return centre, lower, upper


def interval_plot(comparison: Comparison) -> Plot:
    """Each method's interval for each quantity."""
    found, panels = comparison.intervals, []
    shown = [method for method in STYLES if method in found]
    count = len(comparison.names)
    for part in np.array_split(np.arange(count), -(-count // _PER_PANEL)):
        names, series = [comparison.names[at] for at in part], [guide(-1), guide(1)]
        for place, method in enumerate(shown):
            x = np.arange(len(part)) + 0.12 * (place - (len(shown) - 1) / 2)
            centre, lower, upper = (
                each[part] for each in _relative(found[method], found[comparison.reference])
            )
            series.append(Series("points", method, x, centre, lower, upper, STYLES[method], names=names))
        ticks = {float(at): name[:16] for at, name in enumerate(names)}
        panels.append(
            Panel(names[0], series, "", "half-widths", x_ticks=ticks, x_range=(-0.6, len(part) - 0.4))
        )
    caption = f"68% intervals, from the median of the {comparison.reference} and in units of its half-width."
    return Plot("methods", caption, panels, height=2.7, bottom=1.1)


def _figures(findings: Findings) -> BandFigures:
    return BandFigures(findings.points, measured_range(findings.comparison.posterior.data.sets))


def pdf_plots(findings: Findings) -> list[Plot]:
    """The ends of every method's band, and the bands of the samples and of a tolerance."""
    own, bands, points, figures = findings.comparison, findings.bands, findings.points, _figures(findings)
    shown = [
        Band(method, points.band(bands[method].centre, bands[method].lower[0], bands[method].upper[0]), style)
        for style, method in enumerate((own.reference, "tolerance" if own.has_tolerance else "dynamic"))
        if method in bands
    ]
    plots = figures.both("bands", f"68% bands at Q² = {own.q2:g} GeV².", shown)
    if own.fit is None:
        return plots
    ends = {
        method: points.band(*_relative(bands[method], bands[own.reference]))
        for method in STYLES
        if method in bands
    }
    panels, twice = [], np.r_[points.x, np.nan, points.x]
    for row, flavour in enumerate(points.flavours):
        series = [
            Series("band", method, points.x, each.centre[row], each.lower[row], each.upper[row])
            if method == own.reference
            else Series(
                "line", method, twice, np.r_[each.lower[row], np.nan, each.upper[row]], style=STYLES[method]
            )
            for method, each in ends.items()
        ]
        if np.isfinite(ends[own.reference].centre[row]).any():
            panels.append(
                figures.panel(flavour, series, f"$x{symbol(flavour)}$, in half-widths", (-2.4, 2.4))
            )
    caption = (
        f"The ends of each 68% band, from the median of the {own.reference} and in units of its half-width."
    )
    return [figures.plot("methods-pdfs", caption, panels, f"reference: {own.reference}"), *plots]


def profile_plot(findings: Findings) -> list[Plot]:
    """The χ² profiles against the Hessian's parabolas."""
    own, found = findings.comparison, findings.profiles
    if found is None:
        return []
    hessian, panels = own.intervals["hessian"], []
    for row, name in enumerate(own.chosen):
        at, z = own.names.index(name), np.linspace(-3.2, 3.2, 65)
        x, y = (
            np.insert(each[row], each.shape[1] // 2, middle)
            for each, middle in ((found.values, hessian.centre[at]), (found.excess, 0))
        )
        series = [
            guide(1),
            Series(
                "line",
                "Hessian parabola",
                hessian.centre[at] + z * hessian.half_width[at],
                z**2,
                style=HESSIAN,
            ),
            Series("points", "Lagrange profile", x, y, style=STYLES["lagrange"]),
        ]
        if "posterior" in own.intervals:
            ends = [each[0, at] for each in own.intervals["posterior"].ends]
            series.append(Series("vertical", "68% of the posterior", ends, style=POSTERIOR))
        panels.append(Panel(name, series, "", r"$\Delta\chi^2$", name[-36:], y_range=(-0.5, 10)))
    return [Plot("profiles", "χ² profiles.", panels, min(3, len(panels)), height=1.7, left=0.56, bottom=0.36)]


def replica_plot(findings: Findings) -> list[Plot]:
    """How the replicas' accuracy grows with their number."""
    if not (check := findings.replica_check):
        return []
    counts = np.array([check.counts[0] / 3, check.counts[-1] * 3])
    panels = [
        Panel(
            aspect,
            [
                Series("line", "expected", counts, expected * np.sqrt(check.counts[0] / counts), style=GREY),
                Series("points", "the run's replicas", check.counts, measured, style=REPLICAS),
            ],
            "replicas",
            "root mean square miss",
            aspect,
            x_log=True,
            y_log=True,
            y_range=(0.003, 1.5),
        )
        for aspect, measured, expected in zip(ASPECTS, check.measured.T, check.expected[0], strict=True)
    ]
    return [
        Plot("replica-accuracy", "How well the first n replicas reproduce the data.", panels, 3, height=2.1)
    ]


def variation_plots(findings: Findings) -> list[Plot]:
    """The bands of the variations."""
    return _figures(findings).variations(findings.band_budget) if findings.variations else []
