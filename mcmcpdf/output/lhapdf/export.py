"""Choose the members of a set, and describe it."""

import re
from pathlib import Path
from typing import Literal, TypeAlias

from mcmcpdf.data.lhapdf.files import MAX_MEMBERS
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted
from mcmcpdf.output.lhapdf.writer import write_set
from mcmcpdf.studies.members import Members, compact_members, hessian_members, sample_members
from mcmcpdf.studies.result import Result

Kind: TypeAlias = Literal["posterior", "replicas", "hessian", "compact"]

DEFAULT_SAMPLES = 100
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,99}")
_DESCRIPTIONS = {
    "posterior": "Member 0 is the mean of the others, which are independent samples of the posterior.",
    "replicas": "Member 0 is the mean of the others, which are fits to data replicas.",
    "hessian": "Member 0 is the best fit, followed by a pair at Delta chi2 = 1 for each eigenvector.",
    "compact": "Member 0 is the mean of all samples, followed by one member for each principal component.",
}


def export_set(
    result: Result,
    folder: Path,
    name: str,
    kind: Kind | None = None,
    count: int | None = None,
    force: bool = False,
) -> int:
    """Write the set `folder/name` with `count` members after the central one, and return its size."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{quoted(name)} cannot name a set: use up to 100 ASCII letters, digits and _ . + -, "
            "starting with a letter or digit"
        )
    if (folder / name).exists():
        raise InputError(f"{folder / name} exists: remove it, or choose another name")
    if count is not None and count >= MAX_MEMBERS:
        raise InputError(f"an LHAPDF set holds at most {MAX_MEMBERS - 1} members after the central one")
    if not (result.verdict.converged or force):
        raise InputError(
            f"{result.stored.path}: the run failed its checks, so it is exported only with --force. "
            + " ".join(result.verdict.messages)
        )
    kind = kind or ("posterior" if result.stored.chains else "replicas")
    is_selected = kind == "replicas" and not result.replicas_are_sound
    if is_selected and not force:
        raise InputError(
            f"{result.stored.path}: so many replica fits failed that the rest may give too narrow a band, "
            "so they are exported only with --force. Bound or fix the parameters that run away."
        )
    members = _members(result, kind, count)
    theory = result.card.theory
    description = f"{theory.order} {theory.scheme} fit by mcmcpdf. {_DESCRIPTIONS[kind]}"
    if is_selected or not result.verdict.converged:
        description = f"WARNING, this run failed its convergence checks. {description}"
    write_set(members, folder / name, description)
    return len(members.weights)


def _members(result: Result, kind: Kind, count: int | None) -> Members:
    if kind == "compact":
        return compact_members(result, count)
    if kind == "hessian":
        if result.fit is None:
            raise InputError(f"{result.stored.path}: the run has no best fit, so it has no Hessian set")
        if count not in (None, 2 * len(result.names)):
            raise InputError(
                f"a Hessian set has two members for each of the {len(result.names)} parameters, not {count}"
            )
        return hessian_members(result.posterior, result.fit)
    if count == 1:
        raise InputError("a set of samples needs at least 2 members to have an uncertainty")
    ensemble = result.replicas if kind == "replicas" else result if result.stored.chains else None
    if ensemble is None:
        raise InputError(
            f"{result.stored.path}: the run has no {'replicas' if kind == 'replicas' else 'chains'}"
        )
    available = len(ensemble)
    if kind == "posterior" and result.verdict.converged:
        # Evenly spaced members then lie at least 4τ apart, and never next to each other.
        available = int(min(result.verdict.ess, available) / 2)
    if count is not None and count > available:
        raise InputError(
            f"{result.stored.path}: the run holds only {available} independent members, not {count}"
        )
    return sample_members(ensemble.thinned(count or DEFAULT_SAMPLES))
