"""Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry, arXiv:1507.02646)."""

import math
from dataclasses import dataclass

import numpy as np

from mcmcpdf.analysis.estimates import QUANTILES
from mcmcpdf.analysis.jackknife import jackknife_error
from mcmcpdf.arrays import Array

_SHORTEST_TAIL = 5
_FLAT_TAIL = 0.01  # the largest log weights are within this of each other: bounded, with no shape to fit


@dataclass(frozen=True)
class ImportanceWeights:
    """`weights` add up to one. The tail's shape `pareto_k` is -inf if it is flat, and inf if too short."""

    weights: Array
    pareto_k: float

    @property
    def ess(self) -> float:
        """Kish's effective number of draws, were they independent."""
        return float(1 / np.sum(self.weights**2)) if self.weights.any() else 0.0

    @property
    def pareto_k_limit(self) -> float:
        """Above this, estimates converge too slowly for this many draws, and their errors are wrong."""
        return min(0.7, 1 - 1 / math.log10(max(int(np.count_nonzero(self.weights)), 10)))


@dataclass(frozen=True)
class WeightedEstimate:
    """Each `*_error` is a Monte Carlo error, from a jackknife over chains or long bins of them."""

    mean: float
    mean_error: float
    sd: float
    sd_error: float
    quantiles: dict[float, float]


def _fit_pareto(excesses: Array) -> tuple[float, float]:
    """The shape and scale of ascending excesses (Zhang and Stephens, Technometrics 51 (2009) 316)."""
    count = len(excesses)
    nodes = 30 + math.isqrt(count)
    quartile = excesses[int(count / 4 + 0.5) - 1]
    rates = 1 / excesses[-1] + (1 - np.sqrt(nodes / (np.arange(nodes) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-np.outer(rates, excesses)).mean(axis=1)
    profile = count * (np.log(-rates / shapes) - shapes - 1)
    rate = np.average(rates, weights=np.exp(profile - profile.max()))
    shape = np.log1p(-rate * excesses).mean()
    return float((count * shape + 5) / (count + 10)), float(-shape / rate)  # ten draws' pull towards 1/2


def pareto_smooth(log_weights: Array, efficiency: float = 1.0) -> ImportanceWeights:
    """Replace the largest weights by the quantiles of a generalised Pareto distribution fitted to them.

    `efficiency` is the draws' effective share. Those with log weight -inf keep no weight and do not count.
    """
    living = np.flatnonzero(log_weights > -np.inf)
    if not len(living):
        return ImportanceWeights(np.zeros(len(log_weights)), np.inf)
    weights = np.exp(log_weights - log_weights.max())
    order = living[np.argsort(log_weights[living])]
    length = math.ceil(min(len(living) / 5, 3 * math.sqrt(len(living) / efficiency)))
    threshold = max(weights[order[max(len(order) - length - 1, 0)]], 1e-200)
    tail = order[weights[order] > threshold]
    if length >= _SHORTEST_TAIL and threshold > math.exp(-_FLAT_TAIL):
        shape = -np.inf
    elif len(tail) < _SHORTEST_TAIL:
        shape = np.inf
    else:
        shape, scale = _fit_pareto(weights[tail] - threshold)
        survival = 1 - (np.arange(len(tail)) + 0.5) / len(tail)
        with np.errstate(over="ignore"):
            weights[tail] = np.minimum(threshold + scale * np.expm1(-shape * np.log(survival)) / shape, 1)
    return ImportanceWeights(weights / weights.sum(), shape)


def weighted_estimate(samples: Array, weights: Array) -> WeightedEstimate:
    """Estimates from samples and their weights, both (chain, draw)."""
    samples = np.where(weights > 0, samples, 0.0)
    mean = float(np.average(samples, weights=weights))
    deviations = samples - mean

    def shift_and_sd(moments: Array) -> Array:
        first, second = (moments[..., 1:] / moments[..., :1]).T
        return np.stack([first, np.sqrt(np.maximum(second - first**2, 0))], axis=-1)

    moments = np.stack([weights, weights * deviations, weights * deviations**2], axis=-1)
    mean_error, sd_error = jackknife_error(moments, function=shift_and_sd).tolist()
    quantiles = np.quantile(samples.ravel(), QUANTILES, weights=weights.ravel(), method="inverted_cdf")
    sd = float(shift_and_sd(moments.mean(axis=(0, 1)))[1])
    return WeightedEstimate(
        mean, mean_error, sd, sd_error, dict(zip(QUANTILES, quantiles.tolist(), strict=True))
    )
