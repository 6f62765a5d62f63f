"""Split R̂ and effective sample sizes, as defined by Vehtari et al., arXiv:1903.08008, and stuck chains.

The tests hold these equal to ArviZ's. arviz-stats is not used because, on 11 quantities of 256 × 1000
draws, its import and its estimates each take seconds, which is as long as the sampling.
"""

from functools import lru_cache

import numpy as np

from mcmcpdf.analysis.autocorrelation import FEW_LAGS, lag_products, positive_lags
from mcmcpdf.arrays import Array
from mcmcpdf.records import record

FEWEST_DRAWS = 4
LONG_STANDSTILL = 100


@record
class Diagnostics:
    """How well the chains of one quantity mix. What cannot be computed is NaN, and fails the checks."""

    chains: int
    draws: int  # per chain
    r_hat: float  # rank-normalised and split: the larger of the bulk and the folded value
    r_hat_classic: float  # Gelman and Rubin's, on split chains
    ess_bulk: float
    ess_tail: float  # the smaller of those of the 5% and 95% quantiles
    stuck: tuple[int, ...]


def diagnose(samples: Array) -> Diagnostics:
    """The diagnostics of samples (chain, draw)."""
    samples = np.ascontiguousarray(samples, dtype=float)
    chains, draws = samples.shape
    if draws < FEWEST_DRAWS or not np.isfinite(samples).all():
        return Diagnostics(chains, draws, np.nan, np.nan, np.nan, np.nan, ())
    halves = np.concatenate([samples[:, : draws // 2], samples[:, -(draws // 2) :]])
    order = np.argsort(halves, None)
    ordered = halves.ravel()[order]
    scores = _normal_scores(ordered, order).reshape(halves.shape)
    folded = _normal_scores(*_folded(ordered, order)).reshape(halves.shape)
    every = np.sort(samples, None) if draws % 2 else ordered  # The halves leave out a middle draw.
    edges = (every[int(share * (len(every) - 1))] for share in (0.05, 0.95))
    tails = [_effective_size((halves <= edge).astype(float)) for edge in edges]
    return Diagnostics(
        chains=chains,
        draws=draws,
        r_hat=float(np.max([_r_hat(scores), _r_hat(folded)])),
        r_hat_classic=_r_hat(halves),
        ess_bulk=_effective_size(scores),
        ess_tail=float(np.min(tails)),
        stuck=stuck_chains(samples),
    )


def stuck_chains(samples: Array) -> tuple[int, ...]:
    """Chains that never move, or stand still for half their length and 100 draws or more.

    An exact sampler does reject dozens of times in a row in a tail; that shows in τ and the tail ESS.
    """
    draws = samples.shape[1]
    limit = min(draws, max(draws // 2, LONG_STANDSTILL))
    moved = samples[:, 1:] != samples[:, :-1]
    suspects = np.flatnonzero(draws - moved.sum(axis=1) >= limit)
    return tuple(
        int(chain)
        for chain in suspects
        if np.diff(np.flatnonzero(moved[chain]), prepend=-1, append=draws - 1).max() >= limit
    )


@lru_cache(maxsize=1)
def _score_table(size: int) -> Array:
    """Blom's normal scores of the ranks 1, 1.5, 2, ..., size."""
    from scipy.special import ndtri

    return ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))


def _normal_scores(ordered: Array, order: Array) -> Array:
    """The normal quantiles of the values' ranks, where `ordered` is values[order]. Ties share their rank."""
    edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    scores = np.empty(len(order))
    scores[order] = np.repeat(_score_table(len(order))[edges[:-1] + edges[1:] - 1], np.diff(edges))
    return scores


def _folded(ordered: Array, order: Array) -> tuple[Array, Array]:
    """The distances from the median in ascending order, and that order.

    They ascend on each side of the median already, so the stable sort has only two runs to merge.
    """
    half = len(order) // 2
    median = (ordered[half - 1] + ordered[half]) / 2
    distances = np.concatenate([median - ordered[half - 1 :: -1], ordered[half:] - median])
    merged = np.argsort(distances, kind="stable")
    return distances[merged], np.concatenate([order[half - 1 :: -1], order[half:]])[merged]


def _r_hat(halves: Array) -> float:
    """The root of the ratio of all chains' variance to a single chain's."""
    if (halves == halves[:, :1]).all():
        return np.nan
    within = halves.var(axis=1, ddof=1).mean()
    return float(np.sqrt(1 - 1 / halves.shape[1] + halves.mean(axis=1).var(ddof=1) / within))


def _effective_size(halves: Array) -> float:
    """N / 2τ from Geyer's initial monotone sequence, with the variance between chains included."""
    draws = halves.shape[1]
    if halves.min() == halves.max():
        return np.nan
    means = halves.mean(axis=1)
    for lags in (min(FEW_LAGS, draws), draws):  # The sequence of chains that mix well ends early.
        covariance = lag_products(halves - means[:, None], lags) / halves.size
        rho = 1 - (covariance[0] * draws / (draws - 1) - covariance) / (covariance[0] + means.var(ddof=1))
        rho[0] = 1
        if positive_lags(rho) < lags - 1:
            break
    length = min(positive_lags(rho), max(0, (draws - 3) // 2 * 2))
    pairs = np.minimum.accumulate(rho[:length].reshape(-1, 2).sum(axis=1))
    time = 2 * pairs.sum() - 1 + max(rho[length], 0)
    return float(halves.size / max(time, 1 / np.log10(halves.size)))
