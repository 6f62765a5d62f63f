"""What `tension` prints; the report shows the same."""

from typing import Any

import numpy as np

from mcmcpdf.analysis.tension import FALSE_ALARMS
from mcmcpdf.output.table import Table, paragraphs
from mcmcpdf.output.text.goodness import goodness_json
from mcmcpdf.studies.tension import Tension

_LISTED_PAIRS = 10
_OPTIONS = {"normalisation": "offsets", "scatter": "error_scales"}


def tension_text(tension: Tension) -> str:
    """The tables, and last the suspects."""
    return paragraphs(*tension_tables(tension), "\n".join(findings(tension)))


def findings(tension: Tension) -> list[str]:
    """A sentence on each suspect, with the likelihood that allows for it."""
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
            if getattr(tension.likelihood, option)
            else "The option for that is"
        )
        lines.append(f"{tension.names[number]} {fault}. {remedy} `likelihood: {{{option}: true}}`.")
    return lines or [f"No data set fails a test, at {FALSE_ALARMS:.0%} for all tests together."]


def tension_tables(tension: Tension) -> list[Table]:
    """The sets' tests, the moves without each, the worst pairs, and errors widened in the usual ways."""
    sets, removals = [], []
    for number, name in enumerate(tension.names):
        test, moved = tension.tests[number], tension.largest_move(number)
        own = (f"{tension.chi2[number]:.1f}", f"{tension.p_values[number]:.2g}")
        offset = (f"{100 * test.offset:+.2f} ± {100 * test.offset_error:.2f}", f"{test.offset_p_value:.2g}")
        sets.append(
            (name, str(tension.points[number]), *own, f"{test.chi2:.1f}", f"{test.p_value:.2g}", *offset)
        )
        removals.append(
            (name, moved.flavour, f"{moved.x:.2g}", f"{moved.shift:+.1f}", f"{moved.expected:.1f}")
        )
    pairs = [(f"{one} and {other}", f"{p:.2g}") for p, one, other in tension.ranked_pairs()[:_LISTED_PAIRS]]
    baselines = [
        (name, *("" if np.isnan(error) else f"{error:.3g}" for error in errors.values()))
        for name, errors in tension.baselines.items()
    ]
    tables = [
        Table(
            "Each set against the posterior predictive distribution, and against the other sets' prediction",
            ("data set", "points", "χ²", "p", "χ² left out", "p", "offset [%]", "p"),
            sets,
        ),
        Table(
            f"The largest move of a PDF at Q² = {tension.pdf_points.q2:g} GeV² without a set, "
            "in standard deviations",
            ("data set", "flavour", "x", "move", "expected size"),
            removals,
        ),
        Table("The pairs that agree least on what both measure", ("data sets", "p"), pairs),
        Table(
            "Errors by the usual ways of widening them",
            ("quantity", "Δχ² = 1", "PDG scale factor", f"tolerance {tension.tolerance:.3g}", "this run"),
            baselines,
        ),
    ]
    return [table for table in tables if table.rows]


def tension_json(tension: Tension) -> dict[str, Any]:
    """What `tension --json` prints."""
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
                "largest_move": tension.largest_move(number)._asdict(),
            }
            for number, (name, test) in enumerate(zip(tension.names, tension.tests, strict=True))
        ],
        "pairs": [{"sets": names, "p_value": p_value} for p_value, *names in tension.ranked_pairs()],
        "fit": goodness_json(tension.goodness),
        "tolerance": tension.tolerance,
        "errors": tension.baselines,
    }
