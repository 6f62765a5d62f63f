"""Updating a published set with new data: a Hessian set by profiling, and replicas by reweighting."""

import math
from typing import Any

import numpy as np

from mcmcpdf.analysis import Verdict, estimate, quick_check
from mcmcpdf.analysis.importance import pareto_smooth
from mcmcpdf.analysis.verdict import ESS_LIMIT, R_HAT_LIMIT
from mcmcpdf.arrays import Array, chunks
from mcmcpdf.cache import file_digest
from mcmcpdf.card.published import PublishedCard
from mcmcpdf.errors import CardError
from mcmcpdf.model.likelihood.gaussian import Likelihood
from mcmcpdf.records import digest, record
from mcmcpdf.store.result import Checks
from mcmcpdf.studies.published.pdf_set import LhapdfSet
from mcmcpdf.studies.published.prediction import SetPrediction
from mcmcpdf.studies.published.profiling import Profile, best_coefficients, growing_chains, linear_result
from mcmcpdf.studies.published.set_theory import SetTheory
from mcmcpdf.studies.reweighting import weights_fault

_CHAINS, _FIRST_DRAWS, _MOST_DRAWS = 64, 250, 4000  # unless the card says otherwise
_MOST_VALUES = 100_000_000  # of all draws' coefficients, which are held in memory


@record
class Update:
    """What a run on a published set stores. The set's tables stay in their own files."""

    folder: str
    files: str  # their `set_digest`
    error_type: str  # the set's ErrorType and ErrorConfLevel, so that a summary needs none of its files
    confidence_level: str
    members: Array  # their predictions (members, points)
    notes: tuple[str, ...]
    fitted: Array  # the predictions at the posterior's maximum, or the replicas' weighted mean
    data_shares: Array  # of the precision in each direction; see `goodness.chi2_test`
    # A profiled set's:
    draws: Array | None = None  # (chain, draw, eigenvector)
    best: Array | None = None
    linear_mean: Array | None = None
    linear_covariance: Array | None = None
    # A reweighted set's:
    weights: Array | None = None
    pareto_k: float | None = None


def set_digest(pdfs: LhapdfSet) -> str:
    """A hash of the set's files, wherever they lie."""
    return digest([file_digest(path) for path in pdfs.files])


def coefficient_names(count: int) -> list[str]:
    """z1 belongs to members 1 and 2 of an asymmetric set, and to member 1 of a symmetric one."""
    return [f"z{number}" for number in range(1, count + 1)]


def card_to_run(theory: SetTheory) -> PublishedCard:
    """The card with its theory and its chains filled in; refused if the set cannot be updated as it asks."""
    card, errors = theory.card, theory.pdfs.errors
    if errors.core < (2 if errors.kind != "symmhessian" else 1):
        raise CardError(
            f"pdfs: profiling and reweighting need all members of {theory.pdfs.name}, and it serves "
            f"{theory.pdfs.size}; remove `member`, or fetch the others with `mcmcpdf download`"
        )
    if card.pdfs.weights != "likelihood" and errors.kind != "replicas":
        raise CardError(
            f"pdfs.weights: {theory.pdfs.name} is a Hessian set, which is profiled; remove this key"
        )
    if card.pdfs.symmetrise and errors.kind != "hessian":
        raise CardError(f"pdfs.symmetrise: {theory.pdfs.name} has no asymmetric pairs; remove this key")
    sampler = card.sampler
    if sampler.method != "hmc":
        raise CardError("sampler.method: a published set is profiled by hmc; remove this key")
    if "chains" not in sampler.model_fields_set:
        sampler = sampler.model_copy(update={"chains": _CHAINS})
    if (
        sampler.chains * (sampler.draws or _FIRST_DRAWS) * errors.core > _MOST_VALUES
        and errors.kind != "replicas"
    ):
        raise CardError(f"sampler: chains × draws × members is above the limit of {_MOST_VALUES:,} for a set")
    return card.model_copy(update={"theory": theory.settings, "sampler": sampler})


def update_set(
    card: PublishedCard, pdfs: LhapdfSet, files: str, prediction: SetPrediction, target_ess: float | None
) -> tuple[Update, Checks]:
    """Profile or reweight, as the kind of set requires. `files` is its `set_digest`."""
    linear = linear_result(prediction, card.pdfs.tolerance)
    if prediction.errors.kind == "replicas":
        found, checks = _reweighted(card, prediction)
    else:
        found, checks = _profiled(card, prediction, linear, target_ess)
    update = Update(
        folder=str(pdfs.folder),
        files=files,
        error_type=pdfs.info.word("ErrorType"),
        confidence_level=pdfs.info.word("ErrorConfLevel"),
        members=prediction.members,
        notes=prediction.notes,
        data_shares=1 - np.linalg.eigvalsh(linear[1]),
        **found,
    )
    return update, checks


def _profiled(
    card: PublishedCard, prediction: SetPrediction, linear: tuple[Array, Array], target_ess: float | None
) -> tuple[dict[str, Any], Checks]:
    best = best_coefficients(prediction, card.pdfs.tolerance, linear)
    profile, names = Profile(prediction, card.pdfs.tolerance, best), coefficient_names(len(best))
    asked = None if target_ess else card.sampler.draws
    for z in growing_chains(profile, card.sampler, card.seed, asked or _FIRST_DRAWS):
        columns = dict(zip(names, np.moveaxis(z, 2, 0), strict=True))
        verdict = quick_check(columns, target_ess=target_ess or ESS_LIMIT)
        is_long = z.size > _MOST_VALUES / 2 or (z.shape[1] >= _MOST_DRAWS and verdict.r_hat >= R_HAT_LIMIT)
        if asked or not verdict.draws_needed or is_long:
            break
    acceptance = float(np.mean(np.diff(z[..., 0]) != 0))
    checks = Checks(verdict, {name: estimate(each) for name, each in columns.items()}, 0, acceptance, 0, 0.0)
    fitted = profile.predictions(best[None])[0]
    return {
        "fitted": fitted,
        "draws": z,
        "best": best,
        "linear_mean": linear[0],
        "linear_covariance": linear[1],
    }, checks


def _log_weights(card: PublishedCard, prediction: SetPrediction, replicas: Array) -> Array:
    """Of the likelihood, or NNPDF's (χ²)^((n-1)/2) exp(-χ²/2) for n points (Ball et al., arXiv:1012.0836)."""
    measured, central = prediction.data.values, prediction.central
    likelihood = Likelihood(prediction.covariance, central, measured - central)
    parts = [likelihood.parts(replicas[rows], measured - replicas[rows]) for rows in chunks(len(replicas))]
    chi2 = np.concatenate([np.sum(each.pulls**2, axis=1) + np.sum(each.shifts**2, axis=1) for each in parts])
    if card.pdfs.weights == "nnpdf":  # which has no logarithmic term
        chi2 /= card.pdfs.tolerance**2
        return ((len(measured) - 1) * np.log(np.maximum(chi2, 1e-300)) - chi2) / 2
    chi2 += np.concatenate([each.logarithms.sum(axis=1) for each in parts])
    return -chi2 / (2 * card.pdfs.tolerance**2)


def _reweighted(card: PublishedCard, prediction: SetPrediction) -> tuple[dict[str, Any], Checks]:
    replicas = prediction.members[1 : 1 + prediction.errors.core]
    smoothed = pareto_smooth(_log_weights(card, prediction, replicas))
    if fault := weights_fault(smoothed.ess, smoothed.pareto_k, smoothed.pareto_k_limit):
        message = f"Reweighting is unreliable, because {fault}. Use more replicas, or profile a Hessian set."
    else:
        message = f"Reweighting is reliable: {smoothed.ess:.0f} of {len(replicas)} replicas are effective."
    verdict = Verdict(not fault, ("weights",) if fault else (), (message,), None, math.nan, smoothed.ess)
    found = {
        "fitted": smoothed.weights @ replicas,
        "weights": smoothed.weights,
        "pareto_k": smoothed.pareto_k,
    }
    return found, Checks(verdict, {}, 0, math.nan, 0, 0.0)
