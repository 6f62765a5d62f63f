"""The verdict, the parameter tables and the settings."""

from mcmcpdf.output.page.section import Section, Subject
from mcmcpdf.output.table import Table
from mcmcpdf.output.text.goodness import goodness_note
from mcmcpdf.output.text.summary import prior_notes, run_notes, summary_tables
from mcmcpdf.studies.goodness import goodness_of_run


def verdict(subject: Subject) -> Section:
    result = subject.result
    passed = result.verdict.converged
    items = [*result.verdict.messages, " ".join(run_notes(result.stored) + prior_notes(result.stored))]
    items.append(goodness_note(goodness_of_run(result.stored), bool(result.stored.chains)))
    if not passed:
        items.insert(0, "Do not quote the numbers on this page until the following is put right.")
    for name, other in subject.others.items():
        outcome = "passed its checks" if other.verdict.converged else "FAILED its checks"
        items.append(f"The overlaid run {name} {outcome}. {' '.join(other.verdict.messages)}")
    return Section("The checks passed" if passed else "The checks failed", items, passed)


def parameters(subject: Subject) -> Section:
    return Section("Parameters", summary_tables(subject.result.stored))


def settings(subject: Subject) -> Section:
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
