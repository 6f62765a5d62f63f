"""The members of a PDF error set, and the uncertainty that each kind of set stands for."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from mcmcpdf.analysis import Interval
from mcmcpdf.arrays import Array
from mcmcpdf.errors import InputError
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.inference.optimise.hessian import asymmetric_errors, eigenvectors
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.studies.ensemble import Ensemble
from mcmcpdf.studies.samples import Samples

ErrorType: TypeAlias = Literal["replicas", "hessian", "symmhessian"]

_TANGENT_STEP = 1e-4
_COMPACT_SAMPLES = 20_000
_COMPACT_ACCURACY = 0.005  # of every standard deviation that the components are fitted to
_COMPACT_X = np.concatenate([np.geomspace(1e-5, 0.1, 12, endpoint=False), np.linspace(0.1, 0.7, 10)])


class Members(NamedTuple):
    """Member m is Σ weights[m, i] × (the PDFs of row i). The weights add up to 1, so sum rules hold."""

    ensemble: Ensemble
    weights: Array
    error_type: ErrorType


def uncertainty(values: Array, error_type: str) -> Interval:
    """The band of values (member, ...), by the rules of LHAPDF 6 (arXiv:1412.7420, section 6)."""
    centre, offsets = values[0], values[1:] - values[0]
    if error_type == "replicas" and len(offsets) > 1:
        centre = values[1:].mean(axis=0)
        down = up = offsets.std(axis=0, ddof=1)
    elif error_type == "hessian":
        pairs = offsets.reshape(len(offsets) // 2, 2, *centre.shape)
        down, up = asymmetric_errors(pairs.swapaxes(0, 1))
    else:
        down = up = np.linalg.norm(offsets, axis=0)
    return Interval(centre, centre - down, centre + up)


def sample_members(ensemble: Ensemble) -> Members:
    """The mean, and then each row."""
    count = len(ensemble)
    return Members(ensemble, np.vstack([np.full(count, 1 / count), np.eye(count)]), "replicas")


def hessian_members(posterior: Posterior, fit: Fit) -> Members:
    """The best fit, then a pair at Δχ² = 1 along each eigenvector of the correlation matrix, widest first.

    Where a step would leave the allowed region, the PDFs follow their tangent instead.
    """
    if not has_hessian(fit):
        raise InputError("the fit has no valid, positive covariance matrix, so there are no Hessian errors")
    axes = eigenvectors(fit.covariance)
    steps = np.stack([axes, -axes], axis=1).reshape(-1, len(axes))
    lengths = np.where(np.isfinite(posterior.log_density(fit.values + steps)), 1, _TANGENT_STEP)
    weights = np.diag(np.append(1, 1 / lengths))
    weights[1:, 0] = 1 - 1 / lengths
    theta = np.vstack([fit.values, fit.values + lengths[:, None] * steps])
    return Members(Ensemble(posterior, theta), weights, "hessian")


def has_hessian(fit: Fit) -> bool:
    """Whether the fit has a positive definite covariance matrix, and so Hessian errors."""
    if not (fit.valid and np.isfinite(fit.covariance).all() and (np.diag(fit.covariance) > 0).all()):
        return False
    return bool(np.linalg.eigvalsh(_correlation(fit))[0] > 0)


def _correlation(fit: Fit) -> Array:
    return fit.covariance / np.outer(fit.errors, fit.errors)


def compact_members(ensemble: Ensemble, count: int | None = None) -> Members:
    """The mean, and then the mean moved by one standard deviation along each principal component."""
    ensemble = ensemble.thinned(_COMPACT_SAMPLES)
    flavours = [*ensemble.card.pdfs.flavours, "u", "d"]
    weights = principal_weights(ensemble, flavours, ensemble.card.theory.q0_squared, count)
    return Members(ensemble, weights, "symmhessian")


def principal_weights(
    samples: Samples, flavours: Sequence[str], lowest_q2: float, count: int | None
) -> Array:
    """The weights (1 + count, samples) of a compact set's members.

    The components are those of the standardised PDFs (Carrazza et al., arXiv:1505.06736). Without `count`,
    there are as many as reproduce the standard deviations.
    """
    values = samples.xf(flavours, _COMPACT_X, [[lowest_q2], [1e4]]).reshape(len(samples), -1)
    spread = values.std(axis=0)
    varies = spread > 1e-9 * np.abs(values[0])
    features = (values - values.mean(axis=0))[:, varies] / (spread[varies] * np.sqrt(len(samples)))
    variances, vectors = (each[..., ::-1] for each in np.linalg.eigh(features.T @ features))
    available = np.count_nonzero(variances > 1e-10 * variances[0])
    if count is None:
        captured = np.cumsum(variances * vectors**2, axis=1).min(axis=0)
        count = int(np.argmax(captured > (1 - _COMPACT_ACCURACY) ** 2)) + 1
    elif count > available:
        raise InputError(f"the PDFs vary in only {available} directions, so {count} members are too many")
    scores = features @ (vectors[:, :count] / np.sqrt(variances[:count]))
    moves = np.vstack([np.zeros(len(samples)), scores.T]) / np.sqrt(len(samples) - 1)
    return 1 / len(samples) + moves
