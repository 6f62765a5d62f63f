"""Export a run as a set, with its verdict."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted
from mcmcpdf.output.lhapdf.verdict import misses, sum_rule_table
from mcmcpdf.output.lhapdf.writer import write_set
from mcmcpdf.output.table import paragraphs
from mcmcpdf.output.text.goodness import goodness_verdict
from mcmcpdf.output.text.update import update_title
from mcmcpdf.studies.export.choice import chosen_members, default_kind
from mcmcpdf.studies.export.fit_tables import fit_tables
from mcmcpdf.studies.export.sum_rules import SumRules
from mcmcpdf.studies.export.tables import Kind
from mcmcpdf.studies.export.updated_tables import updated_tables
from mcmcpdf.studies.goodness import Goodness, goodness_of_run
from mcmcpdf.studies.published.updated_set import UpdatedSet
from mcmcpdf.studies.result import Result

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,99}")
_DESCRIPTIONS = {
    "posterior": "Member 0 is the mean of the others, which are independent samples of the posterior.",
    "replicas": "Member 0 is the mean of the others, which are fits to data replicas.",
    "hessian": "Member 0 is the best fit, followed by a pair at Delta chi2 = 1 for each eigenvector.",
    "compact": "Member 0 is the mean of all samples, followed by one member for each principal component.",
}
_UPDATE_DESCRIPTIONS = _DESCRIPTIONS | {
    "replicas": _DESCRIPTIONS["posterior"],
    "hessian": "Member 0 is at the coefficients' mean, followed by a pair for each eigenvector.",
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
    result: Result | UpdatedSet,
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
    sound = result.verdict.converged
    if isinstance(result, Result):
        kind = kind or default_kind(result)
        if kind == "replicas" and not result.replicas_are_sound:
            sound = False
            if not force:
                raise InputError(
                    f"{result.stored.path}: so many replica fits failed that the rest may give too narrow a "
                    "band, so they are exported only with --force. Bound or fix the parameters that run away."
                )
        tables, goodness = fit_tables(chosen_members(result, kind, count)), goodness_of_run(result.stored)
        about = (
            f"{result.card.theory.order} {result.card.theory.scheme} fit by mcmcpdf. {_DESCRIPTIONS[kind]}"
        )
    else:
        kind = kind or ("compact" if result.is_profiled else "replicas")
        tables, goodness = updated_tables(result, kind, count), result.goodness
        about = f"{update_title(result)}, by mcmcpdf. {_UPDATE_DESCRIPTIONS[kind]}"
    passed, warnings = _verdict(sound, goodness)
    sum_rules = write_set(tables, folder / name, " ".join([*warnings, about, *passed]))
    warnings += filter(None, [misses(sum_rules, tables.imposed)])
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
