"""The distributions of PDF values, and bands."""

from dataclasses import replace

import numpy as np

from mcmcpdf.analysis import Interval, interval, most_probable
from mcmcpdf.arrays import Array
from mcmcpdf.output.page.section import (
    FIRST_OVERLAY,
    HESSIAN,
    POSTERIOR,
    REPLICAS,
    Section,
    Subject,
    samples_label,
)
from mcmcpdf.output.plot import BLACK, Panel, Plot, Series, band, bulk_limits, histogram
from mcmcpdf.output.table import Table, bracketed
from mcmcpdf.studies.ensemble import Ensemble
from mcmcpdf.studies.members import has_hessian, hessian_members, uncertainty

LABELS = {
    "g": "g",
    "uv": "u_v",
    "dv": "d_v",
    "ubar": r"\bar{u}",
    "dbar": r"\bar{d}",
    "s": "s",
    "c": "c",
    "singlet": r"\Sigma",
}
X = np.concatenate([np.geomspace(1e-4, 0.1, 40, endpoint=False), np.geomspace(0.1, 0.9, 30)])
GLUON_X = (1e-4, 0.83)
DISTRIBUTION_SAMPLES = 200_000
BAND_SAMPLES = 10_000  # the ends of a band are then good to 1% of its width

_DESCRIPTIONS = {
    "equal-tailed": "equal-tailed 68% intervals about the median",
    "mode": "intervals with 68% of the samples on each side of the most probable value",
    "highest-density": "highest-density 68% intervals, with the most probable value",
}


def pdfs(subject: Subject) -> Section:
    methods = _method_bands(subject)
    caption = (
        f"PDFs at Q² = {subject.q2:g} GeV². Samples give {_DESCRIPTIONS[subject.interval]}; "
        "Hessian bands are for Δχ² = 1. Σ is the sum of all quarks and antiquarks."
    )
    items = [*_gluon(subject), *band_plots("pdfs", caption, methods, subject.q2)]
    if subject.others or subject.sets:
        overlays = [(subject.name, methods[0][1], POSTERIOR)]
        labelled = [(name, _sample_band(other, subject)) for name, other in subject.others.items()]
        for each in subject.sets:
            labelled.append((f"{each.name} ({each.error_type})", each.band(list(LABELS), X, subject.q2)))
        overlays += [(*pair, style) for style, pair in enumerate(labelled, HESSIAN)]
        caption = "The runs' 68% bands, and those of any LHAPDF sets by their own kind of errors."
        items += band_plots("overlay", caption, overlays, subject.q2)
    return Section("Parton distributions", items)


def band_plots(name: str, caption: str, bands: list[tuple[str, Interval, int]], q2: float) -> list[Plot]:
    """The (label, band over LABELS and X, style) as they are, and as ratios to the centre of the first."""
    absolute, ratios = [], []
    for row, (flavour, symbol) in enumerate(LABELS.items()):
        rows = [
            (label, Interval(*(each[row] for each in vars(ends).values())), style)
            for label, ends, style in bands
        ]
        reference = rows[0][1].centre
        if not reference.any():
            continue
        series = [band(label, X, ends, style) for label, ends, style in rows]
        panel = Panel(
            flavour,
            series,
            "$x$",
            rf"$x{symbol}\,(x,\ {q2:g}\,\mathrm{{GeV}}^2)$",
            x_log=True,
            x_range=(X[0], 1),
        )
        absolute.append(panel)
        series = [
            band(label, X, ends, style, np.where(reference > 0, reference, np.nan))
            for label, ends, style in rows
        ]
        ratios.append(
            replace(panel, series=series, y_label=rf"$x{symbol}$ / reference", y_range=_ratio_range(series))
        )
    ratio_caption = (
        f"The same, divided by the central value of the first ({bands[0][0]}) where that is positive."
    )
    return [
        Plot(name, caption, absolute, 2, height=1.85),
        Plot(f"{name}-ratio", ratio_caption, ratios, 2, height=1.85),
    ]


def _ratio_range(series: list[Series]) -> tuple[float, float]:
    """Wide enough for most of every band; the ends of the x range, where nothing is measured, may run off."""
    distances = np.abs(np.array([[each.lower, each.upper] for each in series]) - 1).max(axis=(0, 1))
    reach = float(np.clip(1.4 * np.quantile(np.nan_to_num(distances), 0.7), 0.02, 1))
    return 1 - reach, 1 + reach


def _sample_band(ensemble: Ensemble, subject: Subject) -> Interval:
    return ensemble.thinned(BAND_SAMPLES).band(list(LABELS), X, subject.q2, subject.interval)


def _method_bands(subject: Subject) -> list[tuple[str, Interval, int]]:
    result = subject.result
    bands = [(samples_label(result), _sample_band(result, subject), POSTERIOR)]
    if result.fit and has_hessian(result.fit):
        members = hessian_members(result.posterior, result.fit)
        values = np.tensordot(members.weights, members.ensemble.xf(list(LABELS), X, subject.q2), 1)
        bands.append(("Hessian", uncertainty(values, members.error_type), HESSIAN))
    if result.replicas and result.stored.chains:
        bands.append(("replicas", _sample_band(result.replicas, subject), REPLICAS))
    return bands


def _gluon(subject: Subject) -> list[Table | Plot]:
    result = subject.result
    ensembles = [(samples_label(result), result.thinned(DISTRIBUTION_SAMPLES), POSTERIOR)]
    if result.replicas and result.stored.chains:
        ensembles.append(("replicas", result.replicas.thinned(BAND_SAMPLES), REPLICAS))
    for style, (name, other) in enumerate(subject.others.items(), FIRST_OVERLAY):
        ensembles.append((name, other.thinned(BAND_SAMPLES), style))
    gluons = [(name, ensemble.xf("g", GLUON_X, subject.q2).T, style) for name, ensemble, style in ensembles]
    panels, columns = [], []
    for index, x in enumerate(GLUON_X):
        own = gluons[0][1][index]
        power = 0 if not 0 < (size := np.abs(own).mean()) < 0.01 else -int(np.floor(np.log10(size)))
        scaled = [(name, 10**power * values[index], style) for name, values, style in gluons]
        limits, ends = bulk_limits(*(values for _, values, _ in scaled)), interval(scaled[0][1], "mode")
        series = [
            *(histogram(name, values, limits, style) for name, values, style in scaled),
            Series("vertical", "most probable", ends.centre, style=BLACK),
            Series("vertical", "68% on each side", [ends.lower, ends.upper], style=HESSIAN),
        ]
        factor = rf"10^{{{power}}}\," if power else ""
        label = rf"${factor}xg\,({x:g},\ {subject.q2:g}\,\mathrm{{GeV}}^2)$"
        name = f"{f'1e{power} ' if power else ''}xg at x = {x:g}"
        panels.append(Panel(name, series, label, "probability density", x_range=limits))
        columns.append(_value_column(own))
    names = ("most probable", "68% on each side of it", "68% highest-density", "68% equal-tailed")
    header = ("xg", *(f"x = {x:g}" for x in GLUON_X))
    table = Table(f"The gluon at Q² = {subject.q2:g} GeV²", header, list(zip(names, *columns, strict=True)))
    return [Plot("gluon", "The distribution of the gluon at small and at large x.", panels, columns=2), table]


def _value_column(values: Array) -> list[str]:
    intervals = [interval(values, "mode"), interval(values, "highest-density"), interval(values)]
    return [
        bracketed(*most_probable(values)),
        *(f"{ends.lower:#.4g} to {ends.upper:#.4g}" for ends in intervals),
    ]
