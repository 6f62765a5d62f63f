"""A closure test as tables, JSON and figures."""

from typing import Any

import numpy as np

from mcmcpdf.analysis.coverage import uniformity
from mcmcpdf.output.plot import BLACK, GREY, Panel, Plot, Series, guide, points
from mcmcpdf.output.table import Table
from mcmcpdf.studies.closure.experiments import Closure
from mcmcpdf.studies.methods.intervals import LEVELS

_MAIN = ("posterior", "hessian", "replicas", "lagrange")
_PERCENT = ("68", "95")


def _groups(found: Closure) -> dict[str, list[str]]:
    parameters = [name for name in found.names if name in found.parameters]
    groups = {
        "parameters": parameters,
        "quantities": [name for name in found.names if name not in parameters],
    }
    return {group: names for group, names in groups.items() if names}


def _main_methods(found: Closure) -> list[str]:
    return [method for method in _MAIN if method in found.methods] or found.methods[: len(_MAIN)]


def closure_json(found: Closure) -> dict[str, Any]:
    """The content of closure.json."""
    methods: dict[str, Any] = {method: {"unsound": found.unsound(method)} for method in found.methods}
    for method, entry in methods.items():
        for group, names in _groups(found).items():
            score = found.score(method, names)
            columns = {"bias": score.bias, "bias_error": score.bias_error, "scatter": score.scatter}
            means = entry[f"mean_of_{group}"] = {}
            for level, percent in enumerate(_PERCENT):
                columns[f"coverage_{percent}"] = score.coverage[level]
                columns[f"coverage_{percent}_error"] = score.coverage_error[level]
                columns[f"half_width_{percent}"] = score.width[level]
                means[f"coverage_{percent}"] = score.mean_coverage[level]
                means[f"coverage_{percent}_error"] = score.mean_coverage_error[level]
            entry[group] = {
                name: {key: row[at] for key, row in columns.items()} for at, name in enumerate(names)
            }
    calibration = None
    if prior := found.prior:
        each, overall = uniformity(found.ranks)
        names, priors = [*found.names, "chi2"], zip(found.parameters, prior.mean, prior.sd, strict=True)
        calibration = {
            "p_value": overall,
            "p_values": dict(zip(names, each, strict=True)),
            "ranks": dict(zip(names, found.ranks.T, strict=True)),
            "prior": {name: {"mean": mean, "sd": sd} for name, mean, sd in priors},
            "unsound": found.unsound("calibration"),
        }
    return {
        "experiments": len(found.experiments),
        "failures": found.failures,
        "faults": [str(fault) for fault in found.plan.faults],
        "truth": found.truth,
        "chi2": [each.chi2 for each in found.experiments],
        "methods": methods,
        "calibration": calibration,
    }


def _percent(share: float, error: float) -> str:
    return f"{100 * share:.1f} ± {100 * error:.1f}"


def _in_widths(values: np.ndarray, widths: np.ndarray) -> np.ndarray:
    return values / np.where(widths > 0, widths, np.nan)


def _overview(found: Closure, group: str, names: list[str]) -> Table:
    rows = []
    for method in found.methods:
        score = found.score(method, names)
        width, bias = _in_widths(score.width[0], score.scatter), _in_widths(score.bias, score.scatter)
        figures = (np.median(width), np.sqrt(np.mean(bias**2)))
        coverage = map(_percent, score.mean_coverage, score.mean_coverage_error)
        rows.append(
            (method, *coverage, *(f"{each:.2f}" for each in figures), str(len(found.unsound(method))))
        )
    title = f"Mean coverage in % of {len(names)} {group}; width and bias in units of the centres' scatter"
    return Table(title, ("method", "68.3%", "95%", "median half-width", "rms bias", "unsound"), rows)


def _details(found: Closure, method: str) -> Table:
    score = found.score(method)
    rows = [
        (
            name,
            f"{truth:#.4g}",
            *map(_percent, score.coverage[:, at], score.coverage_error[:, at]),
            f"{score.width[0, at]:#.3g}",
            f"{score.bias[at]:+.2g} ± {score.bias_error[at]:.2g}",
        )
        for at, (name, truth) in enumerate(found.truth.items())
    ]
    header = ("quantity", "truth", "68.3%", "95%", "half-width", "bias")
    return Table(f"{method}: coverage in %, with binomial errors", header, rows)


def closure_text(found: Closure) -> str:
    """The main methods quantity by quantity, the calibration, each method's means, and any failures."""
    blocks: list[object] = [_details(found, method) for method in _main_methods(found)]
    notes = [f"{len(found.experiments):,} experiments.", *(f"Fault: {fault}" for fault in found.plan.faults)]
    if prior := found.prior:
        each, overall = uniformity(found.ranks)
        columns = zip(found.parameters, prior.mean, prior.sd, strict=True)
        priors = {name: f"{mean:#.4g} ± {sd:#.3g}" for name, mean, sd in columns}
        rows = [
            (name, priors.get(name, ""), f"{p:.3f}")
            for name, p in zip([*found.names, "chi2"], each, strict=True)
        ]
        title = "Calibration: truths drawn from normal priors, and the uniformity of their ranks"
        blocks.append(Table(title, ("quantity", "prior", "p-value"), rows))
        notes.append(
            f"Calibration: p = {overall:.3f} that ranks this uneven arise in any of {len(each)} quantities."
        )
    if found.methods:
        blocks += [_overview(found, *pair) for pair in _groups(found).items()]
    for method in found.plan.methods:
        if unsound := found.unsound(method):
            listed = ", ".join(map(str, unsound[:10])) + (", ..." if len(unsound) > 10 else "")
            notes.append(f"{method} failed its own check in experiments {listed}, which count all the same.")
    return "\n\n".join(map(str, [*blocks, "\n".join(notes + found.failures)]))


def closure_plots(found: Closure) -> list[Plot]:
    """The figures of coverage and of the calibration ranks, as far as the plan has them."""
    return ([_coverage_plot(found)] if found.methods else []) + ([_rank_plot(found)] if found.prior else [])


def _coverage_plot(found: Closure) -> Plot:
    names, methods = found.names, _main_methods(found)
    rows: list[list[Series]] = [[guide(level)] for level in (*LEVELS, 0)]
    for style, method in enumerate(methods):
        score, x = found.score(method), np.arange(len(names)) + 0.18 * (style - (len(methods) - 1) / 2)
        bias = (_in_widths(each, score.width[0]) for each in (score.bias, score.bias_error))
        for row, (y, errors) in zip(
            rows, [*zip(score.coverage, score.coverage_error, strict=True), bias], strict=True
        ):
            row.append(points(method, x, y, errors, style, names))
    labels = ("coverage, 68.3%", "coverage, 95%", "bias / half-width")
    ticks, limits = dict[float, str](enumerate(names)), (-0.7, len(names) - 0.3)
    panels = [
        Panel(label, row, "", label, x_ticks=ticks, x_range=limits)
        for label, row in zip(labels, rows, strict=True)
    ]
    return Plot("closure-coverage", "Coverage and bias of each quantity.", panels, height=2.5, bottom=0.95)


def _rank_plot(found: Closure) -> Plot:
    count, x = len(found.experiments), np.linspace(0, 1, 101)
    spread = 1.96 * np.sqrt(x * (1 - x) / count)
    excess = (found.ranks[..., None] <= x).mean(axis=0) - x
    curves = dict(zip([*found.names, "chi2"], excess, strict=True))
    panels = []
    for group, names in _groups(found).items():
        series = [Series("band", "uniform ranks, 95% at each point", x, 0 * x, -spread, spread)]
        series += [Series("line", name, x, curves[name], style=GREY, in_legend=False) for name in names]
        series.append(Series("line", "χ²", x, curves["chi2"], style=BLACK))
        panels.append(
            Panel(group, series, "rank of the truth", "cumulative share $-$ rank", group, x_range=(0, 1))
        )
    return Plot(
        "closure-ranks", "The distribution of each quantity's calibration ranks.", panels, len(panels)
    )
