"""The verdicts, which open the report, and the settings, which close it."""

from mcmcpdf.output.page.section import Item, Section
from mcmcpdf.output.report.subject import Subject
from mcmcpdf.output.table import Table
from mcmcpdf.output.text.goodness import goodness_note, goodness_verdict
from mcmcpdf.output.text.priors import constraint_notes, reach_notes
from mcmcpdf.studies.goodness import goodness_of_run
from mcmcpdf.studies.prior_influence import constrained_by_prior


def convergence(subject: Subject) -> Section:
    """Whether the samples can stand for the posterior."""
    passed, items = subject.result.verdict.converged, list(subject.result.verdict.messages)
    if not passed:
        items.insert(0, "Do not quote the numbers on this page until the following is put right.")
    for name, other in subject.others.items():
        outcome = "passed its checks" if other.verdict.converged else "FAILED its checks"
        items.append(f"The overlaid run {name} {outcome}. {' '.join(other.verdict.messages)}")
    return (
        Section("The checks passed", items, "passed")
        if passed
        else Section("The checks failed", items, "failed")
    )


def goodness_of_fit(subject: Subject) -> Section:
    """Whether the theory describes the data."""
    stored = subject.result.stored
    found = goodness_of_run(stored)
    items = [goodness_note(found, bool(stored.chains))]
    for name, other in subject.others.items():
        items.append(f"The overlaid run {name}: {goodness_verdict(goodness_of_run(other.stored))}")
    if found.poor:
        return Section("The fit is too poor", items, "failed")
    return (
        Section("The fit is good", items, "passed")
        if found.good
        else Section("Goodness of fit", items, "note")
    )


def prior(subject: Subject) -> Section:
    """Which errors come from the prior, and not from the data."""
    stored, items = subject.result.stored, list[Item]()
    if stored.chains:
        items += reach_notes(subject.prior_reach) + constraint_notes(constrained_by_prior(stored))
        items = items or [
            "Nowhere: the priors are flat, and no parameter reaches a bound. "
            "The bands still assume the form of the card's PDFs."
        ]
    return Section("Where the prior decides", items, "note")


def settings(subject: Subject) -> Section:
    """The card in brief, and the programs' versions."""
    stored = subject.result.stored
    shown = stored.card.model_dump(include={"theory", "likelihood", "sampler", "replicas"}, exclude_none=True)
    shown |= {"cuts": stored.card.data.cuts.model_dump(exclude_none=True), "fixed": stored.card.fixed}
    rows = [
        (f"{section}.{key}", str(value))
        for section, entries in shown.items()
        for key, value in entries.items()
        if not isinstance(value, dict)
    ]
    versions = ", ".join(f"{name} {version}" for name, version in stored.versions.items())
    table = Table("From the run card, which result.h5 holds in full", ("setting", "value"), rows)
    return Section("Settings", [table, f"Computed with {versions}."])
