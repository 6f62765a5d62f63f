"""Which members a run is exported as."""

from mcmcpdf.data.lhapdf.files import MAX_MEMBERS
from mcmcpdf.errors import InputError
from mcmcpdf.studies.export.tables import Kind
from mcmcpdf.studies.members import Members, compact_members, hessian_members, sample_members
from mcmcpdf.studies.result import Result

DEFAULT_SAMPLES = 100


def default_kind(result: Result) -> Kind:
    """Posterior samples, or the replicas of a run without chains."""
    return "posterior" if result.stored.chains else "replicas"


def check_count(kind: Kind, count: int | None, available: int, directions: int) -> None:
    """Refuse a number of members that `available` samples, or a Hessian matrix of this size, cannot give."""
    if count is None:
        return
    if count >= MAX_MEMBERS:
        raise InputError(f"an LHAPDF set holds at most {MAX_MEMBERS - 1} members after the central one")
    if kind == "hessian" and count != 2 * directions:
        raise InputError(
            f"a Hessian set has two members for each of the {directions} parameters, not {count}"
        )
    if kind in ("posterior", "replicas") and count == 1:
        raise InputError("a set of samples needs at least 2 members to have an uncertainty")
    if kind in ("posterior", "replicas") and count > available:
        raise InputError(f"the run holds only {available} independent members, not {count}")


def chosen_members(result: Result, kind: Kind, count: int | None) -> Members:
    """The central member and `count` others, by default as many as suit the kind."""
    ensemble = result.replicas if kind == "replicas" else result
    if ensemble is None or (kind == "posterior" and not result.stored.chains):
        lacking = "replicas" if kind == "replicas" else "chains"
        raise InputError(f"{result.stored.path}: the run has no {lacking}")
    available = len(ensemble)
    if kind == "posterior" and result.verdict.converged:
        # Evenly spaced members then lie at least 4τ apart, and never next to each other.
        available = int(min(result.verdict.ess, available) / 2)
    check_count(kind, count, available, len(result.names))
    if kind == "compact":
        return compact_members(result, count)
    if kind != "hessian":
        return sample_members(ensemble.thinned(count or DEFAULT_SAMPLES))
    if result.fit is None:
        raise InputError(f"{result.stored.path}: the run has no best fit, so it has no Hessian set")
    return hessian_members(result.posterior, result.fit)
