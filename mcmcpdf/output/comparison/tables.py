"""The comparison's tables and paragraphs, for the terminal and the page alike."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from mcmcpdf.analysis.replica_accuracy import ASPECTS
from mcmcpdf.output.table import Table, asymmetric
from mcmcpdf.output.text.variations import budget_table, variation_table
from mcmcpdf.studies.headline import FEW_PARAMETERS
from mcmcpdf.studies.methods.comparison import Comparison, normal_tolerance
from mcmcpdf.studies.methods.disagreement import THRESHOLD, UNEXPLAINED, Disagreement
from mcmcpdf.studies.methods.findings import Findings
from mcmcpdf.studies.methods.intervals import CONTOUR_POINTS

Text = list[str | Table]

MAIN = ("posterior", "hessian", "replicas", "lagrange")

_WIDEST = 10  # of many eigenvectors, those that are listed


def interval_tables(comparison: Comparison) -> Text:
    """The main methods' intervals, and every method's width."""
    found, names, reference = comparison.intervals, comparison.names, comparison.reference
    main, others = [each for each in MAIN if each in found], [each for each in found if each != reference]
    ends = [(found[each].centre, found[each].lower[0], found[each].upper[0]) for each in main]
    rows = [
        (name, *(asymmetric(c[at], c[at] - low[at], high[at] - c[at]) for c, low, high in ends))
        for at, name in enumerate(names)
    ]
    blocks: Text = [
        Table("68% intervals; g(x,Q²) is x times the gluon, and so on", ("quantity", *main), rows)
    ]
    if others:
        ratios = np.array([found[reference].in_widths(found[each].half_width) for each in others]).T
        rows = [(name, *(f"{ratio:.2f}" for ratio in row)) for name, row in zip(names, ratios, strict=True)]
        title = f"Widths relative to the {reference}; `tolerance` has T = {comparison.tolerance:.3g}"
        blocks.append(Table(title, ("quantity", *others), rows))
    if comparison.fit is None:
        blocks.append("This run has no best fit, so the Hessian methods and profiles do not apply.")
    if unsound := [method for method, each in found.items() if not each.sound]:
        blocks.append(f"Not to be trusted, since the chains, fit or a profile failed: {', '.join(unsound)}.")
    return blocks


def verdict(comparison: Comparison, listed: Sequence[Disagreement]) -> Text:
    """Which methods disagree with the posterior, and why."""
    if not (comparison.fit and "posterior" in comparison.intervals):
        return []
    limit = f"{THRESHOLD:.0%} of its half-width plus the Monte Carlo noise"
    if not listed:
        return [f"The Δχ² = 1 methods and any replicas agree with the posterior, to {limit}."]
    rows = []
    for name, of_quantity in groupby(listed, lambda each: each.quantity):
        entries = list(of_quantity)
        for cause in dict.fromkeys(each.cause for each in entries):
            own = [each for each in entries if each.cause == cause]
            rows.append(
                (
                    name,
                    ", ".join(each.method for each in own),
                    f"{max(each.distance for each in own):.2f}",
                    cause,
                )
            )
    causes = Counter(each.cause.partition(":")[0] for each in listed)
    summary = (
        f"Some method disagrees with the posterior for {len({each.quantity for each in listed})} of "
        f"{len(comparison.names)} quantities. Non-Gaussianity explains {causes['non-Gaussian']} of the "
        f"{len(listed)} disagreements, and {causes[UNEXPLAINED]} are unexplained."
    )
    title = f"Ends that differ from the posterior's by more than {limit}"
    return [Table(title, ("quantity", "methods", "half-widths", "cause"), rows), summary]


def tolerance_tables(comparison: Comparison) -> Text:
    """Δχ² of the chains, and the tolerance at which Hessian bands match the posterior's."""
    if not (found := comparison.chain_tolerance):
        return []
    size = len(comparison.result.names)
    normal = normal_tolerance(size)
    labels = ("mean", "holding 68%", "holding 90%")
    rows = [
        (label, f"{ours:.2f}", f"{theirs:.2f}")
        for label, ours, theirs in zip(labels, found, normal, strict=False)
    ]
    low, high = found.matching_range
    return [
        Table("Δχ² of the chains above the fit", ("Δχ²", "chains", f"normal in {size} dimensions"), rows),
        f"Hessian bands match the posterior's at T = {found.matching:.2f}, the median over the PDF values "
        f"({low:.2f} to {high:.2f}). The Δχ² above belongs to the region of all parameters at once.",
    ]


def eigenvector_table(comparison: Comparison) -> Text:
    """The steps along the widest eigenvectors, and what limits them."""
    if not comparison.fit:
        return []
    sets = [*(each.name for each in comparison.posterior.data.sets), "a bound"]
    unit, dynamic = comparison.steps.values()
    leading = comparison.leading_parameters
    count = len(leading) if len(leading) <= FEW_PARAMETERS else _WIDEST
    rows = [
        (
            f"{at + 1}{'+-'[side]}",
            leading[at],
            f"{unit.lengths[side, at]:.2f}",
            f"{dynamic.lengths[side, at]:.2f}",
            f"{dynamic.tolerances[side, at]:.2f}",
            sets[dynamic.limits[side, at]],
        )
        for at in range(count)
        for side in range(2)
    ]
    header = ("direction", "mostly", "step to Δχ² = 1", "dynamic step", "dynamic T", "limited by")
    title = (
        "Eigenvectors, widest first"
        if count == len(leading)
        else f"The {count} widest of {len(leading)} eigenvectors"
    )
    return [Table(f"{title}; a quadratic χ² has steps of 1 to Δχ² = 1", header, rows)]


def envelope_note(findings: Findings) -> Text:
    """How far the envelope falls short of the Hessian error."""
    if not findings.comparison.fit:
        return []
    found, expected = findings.shortfall
    return [
        f"The envelope of {CONTOUR_POINTS} random points on the Δχ² = 1 contour is narrower than the Hessian "
        f"error by a median factor {found:.2f}; for {len(findings.comparison.result.names)} parameters, "
        f"{expected:.2f} is expected."
    ]


def replica_table(findings: Findings) -> Text:
    """How well the replicas reproduce the data, and how many are needed."""
    if not (check := findings.replica_check):
        return []
    rows = [
        (f"{count:,}", *(f"{ours:.3f} ({theirs:.3f})" for ours, theirs in zip(*pair, strict=True)))
        for count, *pair in zip(check.counts, check.measured, check.expected, strict=True)
    ]
    rows.append((f"needed for {findings.accuracy:g}", *(f"{count:,}" for count in check.needed)))
    title = "Root mean square by which replicas miss the data (expected); the first two over the errors"
    return [Table(title, ("replicas", *ASPECTS), rows)]


def variation_tables(findings: Findings) -> Text:
    """The variations, and the errors of each kind."""
    return (
        [*variation_table(findings.variations), budget_table(findings.budget)] if findings.variations else []
    )
