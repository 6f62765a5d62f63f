"""The sections of the comparison's own page, and its one section of the report."""

from mcmcpdf.output.comparison import plots, tables
from mcmcpdf.output.page.section import Section, Subject
from mcmcpdf.output.plot import Plot
from mcmcpdf.output.table import Table
from mcmcpdf.studies.methods.comparison import Comparison
from mcmcpdf.studies.methods.disagreement import disagreements
from mcmcpdf.studies.methods.findings import Findings


def report_section(subject: Subject) -> Section:
    if subject.result.fit is None:
        return Section("Uncertainty methods", [])
    own = Comparison(subject.result, q2=subject.q2)
    items: list[str | Table | Plot] = [
        *tables.interval_tables(own),
        plots.interval_plot(own),
        *tables.verdict(own, disagreements(own)),
    ]
    more = "`mcmcpdf compare` adds bands, χ² profiles, eigenvectors, the envelope and the replicas' accuracy."
    return Section("Uncertainty methods", [*items, *tables.tolerance_tables(own), more])


def sections(findings: Findings) -> list[Section]:
    own = findings.comparison
    return [
        Section(
            "Intervals", [*tables.interval_tables(own), plots.interval_plot(own), *plots.pdf_plots(findings)]
        ),
        Section("Profiles", plots.profile_plot(findings)),
        Section("Tolerances", [*tables.tolerance_tables(own), *tables.eigenvector_table(own)]),
        Section("The envelope", [*tables.envelope_note(findings), plots.envelope_plot()]),
        Section("Replicas", [*tables.replica_table(findings), *plots.replica_plot(findings)]),
        Section("Normalisation errors", tables.normalisation_table(findings)),
        Section(
            "Model and theory bands", [*tables.variation_tables(findings), *plots.variation_plots(findings)]
        ),
        Section("Disagreements", tables.verdict(own, findings.disagreements)),
    ]


def as_text(found: list[Section]) -> str:
    return "\n\n".join(str(item) for section in found for item in section.items if not isinstance(item, Plot))
