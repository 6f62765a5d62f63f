"""The distributions of the parameters and of χ²."""

import math
from typing import Any

import numpy as np

from mcmcpdf.analysis import ONE_SIGMA, gamma_method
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
from mcmcpdf.output.plot import BLACK, Panel, Plot, Series, bulk_limits, gaussian, histogram
from mcmcpdf.output.table import plus_minus
from mcmcpdf.studies.members import has_hessian
from mcmcpdf.studies.result import Result

PAIRS = 6
MOST_CORRELATED = 60  # parameters; the labels of more would overlap
CONTOUR_BINS = 80
CONTOUR_SAMPLES = 50_000


def distributions(subject: Subject) -> Section:
    result = subject.result
    plots = []
    if not result.card.network:  # whose weights mean nothing one by one
        plots.append(_marginals(subject))
        distinct = len(np.unique(result.thinned(1000).theta, axis=0))
        if 1 < len(result.names) < min(distinct - 1, MOST_CORRELATED):
            plots += _correlations(result)
    if result.stored.chains:
        plots.append(_chi2(result))
    return Section("Distributions", plots)


def chi2_density(values: Array, degrees: float) -> Array:
    half = degrees / 2
    return np.exp((half - 1) * np.log(values / 2) - values / 2 - math.lgamma(half)) / 2


def _marginals(subject: Subject) -> Plot:
    result, panels = subject.result, []
    for index, name in enumerate(result.names[: max(len(result.card.free_names), MOST_CORRELATED)]):
        samples = [(samples_label(result), result.theta[:, index], POSTERIOR)]
        if result.replicas and result.stored.chains:
            samples.append(("replicas", result.replicas.theta[:, index], REPLICAS))
        for style, (label, other) in enumerate(subject.others.items(), FIRST_OVERLAY):
            if name in other.names:
                samples.append((label, other.samples[name], style))
        limits = bulk_limits(*(values for _, values, _ in samples))
        series = [histogram(label, values, limits, style) for label, values, style in samples]
        if result.fit and has_hessian(result.fit):
            series.append(
                gaussian("Hessian", result.fit.values[index], result.fit.errors[index], limits, HESSIAN)
            )
        panels.append(Panel(name, series, name, "density", x_range=limits, y_ticks={}))
    caption = "The marginal distribution of each parameter."
    return Plot("marginals", caption, panels, columns=4, height=1.45, left=0.26)


def _correlations(result: Result) -> list[Plot]:
    names, matrix = result.names, np.corrcoef(result.theta.T)
    ticks = {index + 0.5: name for index, name in enumerate(names)}
    cells = Series("matrix", "correlation", y=matrix, in_legend=False, names=names)
    panel = Panel("correlation", [cells], "", "", y_range=(len(names), 0), x_ticks=ticks, y_ticks=ticks)
    margin = 0.25 + 0.075 * min(20, max(map(len, names)))
    side = min(6.0 - margin, 1.4 + 0.17 * len(names))
    caption = "The correlation coefficients of the parameters."
    overview = Plot(
        "correlations", caption, [panel], height=side + margin, left=(6.6 - side + margin) / 2, bottom=margin
    )
    rows, columns = np.triu_indices(len(names), 1)
    strongest = np.argsort(-np.abs(matrix[rows, columns]))[:PAIRS]
    panels = [_pair(result, [rows[pair], columns[pair]]) for pair in strongest]
    caption = "The most strongly correlated pairs. Contours hold 68% and 95% of each distribution."
    return [overview, Plot("pairs", caption, panels, columns=3, height=2.0)]


def _pair(result: Result, indices: list[int]) -> Panel:
    levels = np.array([ONE_SIGMA, 0.95])
    first, second = (result.names[index] for index in indices)
    x, y = _contours(result.thinned(CONTOUR_SAMPLES).theta[:, indices], levels).T
    series = [Series("line", samples_label(result), x, y, style=POSTERIOR)]
    if result.fit and has_hessian(result.fit):
        angles = np.append(np.linspace(0, 2 * np.pi, 61), np.nan)
        circles = np.outer(np.sqrt(-2 * np.log(1 - levels)), np.exp(1j * angles)).ravel()
        root = np.linalg.cholesky(result.fit.covariance[np.ix_(indices, indices)])
        centre = result.fit.values[indices, None]
        x, y = centre + root @ [circles.real, circles.imag]
        series.append(Series("line", "Hessian", x, y, style=HESSIAN))
        series.append(Series("points", "minimum", centre[0], centre[1], style=BLACK))
    return Panel(f"{first}, {second}", series, first, second)


def _contours(samples: Array, levels: Array) -> Array:
    """Lines (k, 2), parted by NaN, of a density smoothed in whitened coordinates, which keep ridges thin."""
    from contourpy import contour_generator

    mean, root = samples.mean(axis=0), np.linalg.cholesky(np.cov(samples.T))
    white = (samples - mean) @ np.linalg.inv(root).T
    counts, edges = np.histogramdd(white, CONTOUR_BINS, [(-6, 6)] * 2)
    centres = [(each[1:] + each[:-1]) / 2 for each in edges]
    width = len(samples) ** (-1 / 6)
    left, right = (np.exp(-(((each[:, None] - each) / width) ** 2) / 2) for each in centres)
    density = left @ counts @ right
    order = np.argsort(-density, axis=None)
    heights = np.interp(levels * len(samples), np.cumsum(counts.ravel()[order]), density.ravel()[order])
    generator = contour_generator(centres[0], centres[1], density.T)
    lines: list[Any] = [
        part for height in heights for line in generator.lines(height) for part in (line, [[np.nan] * 2])
    ]
    return mean + np.vstack([np.empty((0, 2)), *lines]) @ root.T


def _chi2(result: Result) -> Plot:
    """Priors add to χ² as further data would. Uniform ones add nothing."""
    values = -2 * result.stored.stat("lp")
    lowest = min(-2 * result.posterior.log_density(result.stored.fit.values)[0], values.min())
    degrees = gamma_method(values - lowest)
    limits = (0.0, bulk_limits(values - lowest)[1])
    grid = np.linspace(*limits, 150)[1:]
    law = f"χ² law with {plus_minus(degrees.mean, degrees.error)} degrees of freedom"
    series = [
        histogram("posterior", values - lowest, limits),
        Series("line", law, grid, chi2_density(grid, degrees.mean), style=BLACK),
    ]
    prior = "" if np.allclose(values, result.stored.stat("chi2")) else r" - 2\,\ln\,\mathrm{prior}"
    panel = Panel(
        "chi2",
        series,
        rf"$\chi^2{prior}$ above its minimum of {lowest:.2f}",
        "probability density",
        x_range=limits,
    )
    caption = (
        "The distribution of χ², with the χ² law fitted to its mean. A Gaussian posterior "
        f"would have one degree of freedom for each of the {len(result.names)} parameters."
    )
    return Plot("chi2", caption, [panel])
