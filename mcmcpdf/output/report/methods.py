"""The uncertainty methods side by side, in brief."""

from mcmcpdf.output.comparison import plots, tables
from mcmcpdf.output.page.section import Item
from mcmcpdf.output.report.subject import Subject
from mcmcpdf.studies.methods.comparison import Comparison
from mcmcpdf.studies.methods.disagreement import disagreements


def methods(subject: Subject) -> list[Item]:
    """The intervals of `compare`, and where they disagree."""
    if subject.result.fit is None:
        return []
    own = Comparison(subject.result, q2=subject.q2, brief=True)
    return [
        *tables.interval_tables(own),
        plots.interval_plot(own),
        *tables.verdict(own, disagreements(own)),
        *tables.tolerance_tables(own),
        "`mcmcpdf compare` adds bands, χ² profiles, eigenvectors, the envelope and the replicas' accuracy.",
    ]
