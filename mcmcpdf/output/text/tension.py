"""What `tension` prints; the report shows the same."""

from itertools import combinations
from typing import Any

import numpy as np

from mcmcpdf.analysis.tension import FALSE_ALARMS
from mcmcpdf.output.table import Table
from mcmcpdf.output.text.goodness import goodness_json
from mcmcpdf.studies.goodness import goodness_of_run
from mcmcpdf.studies.result import Result
from mcmcpdf.studies.tension import FLAVOURS, Removal, Tension, X

TOLERANCE = 10**0.5

_LISTED_PAIRS = 10
_OPTIONS = {"normalisation": "offsets", "scatter": "error_scales"}


def _largest(removal: Removal) -> dict[str, Any]:
    flavour, x = place = np.unravel_index(np.abs(removal.shifts).argmax(), removal.shifts.shape)
    return {
        "flavour": FLAVOURS[flavour],
        "x": X[x],
        "shift": removal.shifts[place],
        "expected": removal.expected[place],
    }


def _pairs(tension: Tension) -> list[tuple[float, str, str]]:
    numbered = combinations(enumerate(tension.names), 2)
    return sorted((tension.pairs[first, second], one, other) for (first, one), (second, other) in numbered)


def _baselines(result: Result, tolerance: float) -> dict[str, dict[str, float]]:
    """Each parameter's error by Δχ² = 1, by the two ways of widening that, and from the run's samples."""
    if result.fit is None:
        return {}
    found = goodness_of_run(result.stored)
    factors = {
        "hessian": 1.0,
        "scale_factor": np.nan if found.allowed_for else found.scale_factor,
        "tolerance": tolerance,
    }
    return {
        name: {key: factor * error for key, factor in factors.items()} | {"samples": spread}
        for name, error, spread in zip(
            result.card.free_names, result.fit.errors, result.theta.std(axis=0), strict=False
        )
    }


def findings(tension: Tension, result: Result) -> list[str]:
    lines = []
    for number, kind, test in tension.suspects:
        fault = (
            f"lies {100 * test.offset:+.1f}% ± {100 * test.offset_error:.1f}% from the normalisation that "
            f"the other sets predict (p = {test.offset_p_value:.1g})"
            if kind == "normalisation"
            else f"has χ² = {test.chi2:.0f} for {tension.points[number]} points against what the other sets "
            f"predict (p = {test.p_value:.1g})"
        )
        option = _OPTIONS[kind]
        remedy = (
            "This run allows for that with"
            if getattr(result.card.likelihood, option)
            else "The option for that is"
        )
        lines.append(f"{tension.names[number]} {fault}. {remedy} `likelihood: {{{option}: true}}`.")
    return lines or [f"No data set fails a test, at {FALSE_ALARMS:.0%} for all tests together."]


def tension_tables(tension: Tension, result: Result, tolerance: float = TOLERANCE) -> list[Table]:
    sets, removals = [], []
    for number, name in enumerate(tension.names):
        test, moved = tension.tests[number], _largest(tension.removals[number])
        own = (f"{tension.chi2[number]:.1f}", f"{tension.p_values[number]:.2g}")
        offset = (f"{100 * test.offset:+.2f} ± {100 * test.offset_error:.2f}", f"{test.offset_p_value:.2g}")
        sets.append(
            (name, str(tension.points[number]), *own, f"{test.chi2:.1f}", f"{test.p_value:.2g}", *offset)
        )
        removals.append(
            (
                name,
                moved["flavour"],
                f"{moved['x']:.2g}",
                f"{moved['shift']:+.1f}",
                f"{moved['expected']:.1f}",
            )
        )
    pairs = [(f"{one} and {other}", f"{p:.2g}") for p, one, other in _pairs(tension)[:_LISTED_PAIRS]]
    baselines = [
        (name, *("" if np.isnan(error) else f"{error:.3g}" for error in errors.values()))
        for name, errors in _baselines(result, tolerance).items()
    ]
    tables = [
        Table(
            "Each set against the posterior predictive distribution, and against the other sets' prediction",
            ("data set", "points", "χ²", "p", "χ² left out", "p", "offset [%]", "p"),
            sets,
        ),
        Table(
            f"The largest move of a PDF at Q² = {tension.q2:g} GeV² without a set, in standard deviations",
            ("data set", "flavour", "x", "move", "expected size"),
            removals,
        ),
        Table("The pairs that agree least on what both measure", ("data sets", "p"), pairs),
        Table(
            "Errors by the usual ways of widening them",
            ("parameter", "Δχ² = 1", "PDG scale factor", f"tolerance {tolerance:.3g}", "this run"),
            baselines,
        ),
    ]
    return [table for table in tables if table.rows]


def tension_json(tension: Tension, result: Result, tolerance: float) -> dict[str, Any]:
    return {
        "suspects": [
            {"name": tension.names[number], "kind": kind, "option": _OPTIONS[kind]}
            for number, kind, _ in tension.suspects
        ],
        "sets": [
            {
                "name": name,
                "points": tension.points[number],
                "chi2": tension.chi2[number],
                "p_value": tension.p_values[number],
                "left_out": test._asdict() | {"offset_p_value": test.offset_p_value},
                "largest_move": _largest(tension.removals[number]),
            }
            for number, (name, test) in enumerate(zip(tension.names, tension.tests, strict=True))
        ],
        "pairs": [{"sets": names, "p_value": p_value} for p_value, *names in _pairs(tension)],
        "fit": goodness_json(goodness_of_run(result.stored)),
        "tolerance": tolerance,
        "errors": _baselines(result, tolerance),
    }
