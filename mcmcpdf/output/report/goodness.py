"""How well the theory describes the data."""

import numpy as np

from mcmcpdf.analysis import Interval, interval
from mcmcpdf.arrays import Array
from mcmcpdf.data.dataset import DataSet, DisProcess
from mcmcpdf.model.likelihood.gaussian import Chi2Parts
from mcmcpdf.output.page.section import HESSIAN, POSTERIOR, Section, Subject
from mcmcpdf.output.plot import (
    BLACK,
    Panel,
    Plot,
    Series,
    band,
    bulk_limits,
    gaussian,
    guide,
    histogram,
    points,
)
from mcmcpdf.output.report.marginals import chi2_density
from mcmcpdf.output.text.summary import chi2_table
from mcmcpdf.studies.goodness import POOR_P_VALUE

SAMPLES = 250
QUANTITIES = {"reduced": r"$\sigma_r$", "differential": r"$d^2\sigma/dx\,dQ^2$ [pb/GeV$^2$]", "F2": "$F_2$"}
OPERATIONS = {"ratio": "ratio", "asymmetry": "asymmetry"}


def goodness(subject: Subject) -> Section:
    result = subject.result
    posterior, data, theta = result.posterior, result.posterior.data, result.thinned(SAMPLES).theta
    parts = posterior.chi2_parts(theta)
    table = chi2_table(result.stored)
    items = [table, *_predictive_check(parts), _pulls(parts, data.sources)]
    predictions = posterior.predictions(theta)
    shifted = (predictions + parts.pulls * parts.errors).mean(axis=0)
    errors = parts.errors.mean(axis=0)
    for number, (each, rows) in enumerate(zip(data.sets, data.slices, strict=True), 1):
        items.append(data_plot(f"data-{number}", each, predictions[:, rows], shifted[rows], errors[rows]))
    return Section("Data against theory", items)


def _predictive_check(parts: Chi2Parts) -> list[str | Plot]:
    """The posterior predictive p-value of χ². At any given parameters, simulated data follow the χ² law."""
    from scipy.special import chdtrc

    count = parts.pulls.shape[1]
    observed = (parts.pulls**2).sum(axis=1) + (parts.shifts**2).sum(axis=1)
    p_value = chdtrc(count, observed).mean()
    limits, reach = bulk_limits(observed), 4.5 * np.sqrt(2 * count)
    grid = np.linspace(max(1e-3, min(count - reach, limits[0])), max(count + reach, limits[1]), 300)
    series = [
        Series("line", "data simulated from the fit", grid, chi2_density(grid, count), style=BLACK),
        histogram("real data", observed, limits),
    ]
    panel = Panel("check", series, r"$\chi^2$ without the logarithmic term", "probability density")
    text = f"Data simulated from the fit have a larger χ² than the real data with p = {p_value:.2g}. "
    if p_value < POOR_P_VALUE:
        text += "The model or the quoted errors do not account for the data, so the bands may be too narrow."
    elif p_value > 1 - POOR_P_VALUE:
        text += "The data scatter less than their quoted errors allow."
    else:
        text += "The fit describes the data within their quoted errors."
    return [text, Plot("predictive-check", "The posterior predictive check.", [panel], height=2.0)]


def _pulls(parts: Chi2Parts, sources: tuple[str, ...]) -> Plot:
    pulls = parts.pulls.mean(axis=0)
    reach = max(4.0, 1.02 * np.abs(pulls).max())
    series = [
        histogram("points", pulls, (-reach, reach)),
        gaussian("unit Gaussian", 0, 1, (-reach, reach), BLACK),
    ]
    panels = [Panel("pulls", series, r"(shifted data $-$ theory) / error", "probability density")]
    caption = "The pulls of all points, after the correlated shifts and in units of the uncorrelated errors."
    if len(sources):
        mean, spread = parts.shifts.mean(axis=0), parts.shifts.std(axis=0)
        shifts = points("shifts", np.arange(len(mean)) + 1, mean, spread, HESSIAN, sources)
        panels.append(
            Panel("shifts", [*map(guide, (-1, 0, 1)), shifts], "correlated source", r"shift [$\sigma$]")
        )
        largest = ", ".join(
            f"{sources[index]} ({mean[index]:+.1f})" for index in np.argsort(-np.abs(mean))[:3]
        )
        caption += f" Right: each source's shift, with its spread over the samples. Largest: {largest}."
    return Plot("pulls", caption, panels, columns=len(panels))


def _axis(data: DataSet) -> tuple[Array, Array, str]:
    """The order of the points, the variable that labels them in that order, and its name."""
    kinematics, order = data.kinematics, np.arange(len(data.values))
    if isinstance(data.process, DisProcess):
        order = np.lexsort((kinematics["x"], kinematics["q2"]))
        return order, kinematics["q2"][order], "$Q^2$ [GeV$^2$]; $x$ rises within each $Q^2$"
    for key, values in kinematics.items():
        if (np.diff(values) > 0).all():
            return order, values, key.replace("$", "")
    return order, order + 1, "point, in the order of the file"


def _quantity(data: DataSet) -> str:
    if not isinstance(data.process, DisProcess):
        return OPERATIONS.get(data.process.operation, "cross section [data's units]")
    return QUANTITIES[data.process.quantity] + " ratio, d / p" * (data.process.target == "deuteron/proton")


def _ticks(variable: Array, starts: Array) -> dict[float, str]:
    """Labels for as many of the groups that begin at `starts` as have room."""
    ticks: dict[float, str] = {}
    for start in starts:
        if start + 1 - max(ticks, default=-np.inf) >= len(variable) / 13:
            ticks[start + 1] = np.format_float_positional(variable[start], 3, fractional=False, trim="-")
    return ticks


def data_plot(name: str, data: DataSet, predictions: Array, shifted: Array, errors: Array) -> Plot:
    """Predictions (samples, points) and data, point by point, and their ratio if that is defined."""
    order, variable, x_label = _axis(data)
    position, starts = np.arange(len(order)) + 1.0, np.unique(variable, return_index=True)[1]
    y_label, ticks = _quantity(data), _ticks(variable, starts)
    names = [
        "; ".join(f"{key} = {values[row]:g}" for key, values in data.kinematics.items()) for row in order
    ]
    ends, shifted, errors = interval(predictions[:, order]), shifted[order], errors[order]
    # The theory is a step for each point, with a break at each new value of the variable.
    bars = np.repeat(position, 2) + np.tile([-0.5, 0.5], len(position))
    bars = np.insert(bars, 2 * starts, np.nan)
    doubled = Interval(*(np.insert(np.repeat(each, 2), 2 * starts, np.nan) for each in vars(ends).values()))
    x_range, positive = (0.0, len(position) + 1.0), ends.centre.min() > 0
    wide = bool(positive and shifted.min() > 0 and ends.centre.max() > 300 * ends.centre.min())
    series = [
        band("theory, 68%", bars, doubled, POSTERIOR),
        points("shifted data", position, shifted, errors, BLACK, names),
    ]
    panels = [
        Panel("values", series, x_label, y_label, data.name[:90], y_log=wide, x_range=x_range, x_ticks=ticks)
    ]
    if positive:
        series = [
            band("theory, 68%", bars, doubled, POSTERIOR, doubled.centre),
            points("shifted data", position, shifted / ends.centre, errors / ends.centre, BLACK, names),
        ]
        reach = float(min(1, 3 * np.quantile(errors / ends.centre, 0.9)))
        reach = max(reach, min(1, 1.1 * np.abs(shifted / ends.centre - 1).max()))
        panels.append(
            Panel(
                "ratio",
                series,
                x_label,
                "data / theory",
                x_range=x_range,
                y_range=(1 - reach, 1 + reach),
                x_ticks=ticks,
            )
        )
    caption = f"{data.name}: the data, moved by the fitted correlated shifts, with their uncorrelated errors."
    return Plot(name, caption, panels, height=2.0, left=0.68)
