"""The sections of the comparison's page."""

from mcmcpdf.output.comparison import plots, tables
from mcmcpdf.output.comparison.illustrations import illustrations
from mcmcpdf.output.page.section import Section
from mcmcpdf.studies.methods.findings import Findings


def sections(findings: Findings, illustrated: bool = False) -> list[Section]:
    """If `illustrated`, with the two examples that are the same for every run."""
    own = findings.comparison
    intervals = [*tables.interval_tables(own), plots.interval_plot(own), *plots.pdf_plots(findings)]
    return [
        Section("Intervals", intervals),
        Section("Profiles", plots.profile_plot(findings)),
        Section("Tolerances", [*tables.tolerance_tables(own), *tables.eigenvector_table(own)]),
        Section("The envelope", tables.envelope_note(findings)),
        Section("Replicas", [*tables.replica_table(findings), *plots.replica_plot(findings)]),
        Section("Illustrations", illustrations() if illustrated else []),
        Section(
            "Model and theory bands", [*tables.variation_tables(findings), *plots.variation_plots(findings)]
        ),
        Section("Disagreements", tables.verdict(own, findings.disagreements)),
    ]
