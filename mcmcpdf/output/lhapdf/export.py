"""Export a run as a set, with its verdict."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted
from mcmcpdf.output.lhapdf.verdict import sum_rule_table
from mcmcpdf.output.lhapdf.writer import write_set
from mcmcpdf.output.table import paragraphs
from mcmcpdf.output.text.goodness import goodness_verdict
from mcmcpdf.studies.export.choice import chosen_members, default_kind
from mcmcpdf.studies.export.fit_tables import fit_tables
from mcmcpdf.studies.export.sum_rules import SumRules
from mcmcpdf.studies.export.tables import Kind
from mcmcpdf.studies.goodness import Goodness, goodness_of_run
from mcmcpdf.studies.result import Result

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,99}")
_DESCRIPTIONS = {
    "posterior": "Member 0 is the mean of the others, which are independent samples of the posterior.",
    "replicas": "Member 0 is the mean of the others, which are fits to data replicas.",
    "hessian": "Member 0 is the best fit, followed by a pair at Delta chi2 = 1 for each eigenvector.",
    "compact": "Member 0 is the mean of all samples, followed by one member for each principal component.",
}


@dataclass(frozen=True)
class Exported:
    """A set that was written. `warnings` are the parts of the run's verdict that speak against it."""

    folder: Path
    size: int
    sum_rules: SumRules
    passed: list[str]
    warnings: list[str]

    def __str__(self) -> str:
        verdict = "\n".join([*self.passed, *self.warnings])
        return paragraphs(
            sum_rule_table(self.sum_rules), verdict, f"Wrote {self.folder}: members 0 to {self.size - 1}"
        )


def export_set(
    result: Result,
    folder: Path,
    name: str,
    kind: Kind | None = None,
    count: int | None = None,
    force: bool = False,
) -> Exported:
    """Write the set `folder/name`, with `count` members after the central one."""
    _check_place(folder, name)
    if not (result.verdict.converged or force):
        raise InputError(
            f"{result.stored.path}: the run failed its checks, so it is exported only with --force. "
            + " ".join(result.verdict.messages)
        )
    kind = kind or default_kind(result)
    lost_replicas = kind == "replicas" and not result.replicas_are_sound
    if lost_replicas and not force:
        raise InputError(
            f"{result.stored.path}: so many replica fits failed that the rest may give too narrow a band, "
            "so they are exported only with --force. Bound or fix the parameters that run away."
        )
    tables = fit_tables(chosen_members(result, kind, count))
    about = f"{result.card.theory.order} {result.card.theory.scheme} fit by mcmcpdf. {_DESCRIPTIONS[kind]}"
    passed, warnings = _verdict(
        result.verdict.converged and not lost_replicas, goodness_of_run(result.stored)
    )
    sum_rules = write_set(tables, folder / name, " ".join([*warnings, about, *passed]))
    return Exported(folder / name, tables.info["NumMembers"], sum_rules, passed, warnings)


def _check_place(folder: Path, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{quoted(name)} cannot name a set: use up to 100 ASCII letters, digits and _ . + -, "
            "starting with a letter or digit"
        )
    if os.path.lexists(folder / name):
        raise InputError(f"{folder / name} exists: remove it, or choose another name")


def _verdict(converged: bool, goodness: Goodness) -> tuple[list[str], list[str]]:
    """The sentences for the set, and those against it, in ASCII for its header."""
    checks = f"The run {'passed' if converged else 'failed'} its convergence checks."
    parts = [(checks, converged), (goodness_verdict(goodness, chi2="chi2"), not goodness.poor)]
    return [text for text, good in parts if good], [f"WARNING: {text}" for text, good in parts if not good]
