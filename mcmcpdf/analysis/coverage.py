"""How repeated experiments' intervals and ranks compare with the truth."""

from dataclasses import dataclass

import numpy as np

from mcmcpdf.arrays import Array


@dataclass(frozen=True)
class Score:
    """`coverage`, its error and `width` are (levels, quantities). Means run over all the quantities."""

    coverage: Array
    coverage_error: Array  # binomial
    mean_coverage: Array  # (levels,)
    mean_coverage_error: Array  # from the experiments' scatter, since the quantities are correlated
    width: Array  # the median of the intervals' half-widths
    bias: Array  # (quantities,): the mean of centre - truth
    bias_error: Array
    scatter: Array  # the standard deviation of the centres


def score(truth: Array, centre: Array, lower: Array, upper: Array) -> Score:
    """`centre` is (experiments, quantities), the ends (experiments, levels, quantities). NaN never covers."""
    count, covered = len(centre), (lower <= truth) & (truth <= upper)
    coverage = covered.mean(axis=0)
    finite = np.isfinite(centre).all(axis=1)
    if finite.any():
        centre, lower, upper = centre[finite], lower[finite], upper[finite]
    scatter = centre.std(axis=0, ddof=1) if len(centre) > 1 else np.full(len(truth), np.nan)
    return Score(
        coverage=coverage,
        coverage_error=np.sqrt(coverage * (1 - coverage) / count),
        mean_coverage=coverage.mean(axis=1),
        mean_coverage_error=covered.mean(axis=2).std(axis=0) / np.sqrt(count),
        width=np.median(upper - lower, axis=0) / 2,
        bias=centre.mean(axis=0) - truth,
        bias_error=scatter / np.sqrt(len(centre)),
        scatter=scatter,
    )


def rank_fractions(truth: Array, draws: Array, generator: np.random.Generator) -> Array:
    """The truth's rank among independent draws (n, quantities), spread over its 1 / (n + 1) of [0, 1].

    It is uniform if the truth was drawn from the prior and the draws are from the posterior
    (Talts et al., arXiv:1804.06788).
    """
    below, tied = (draws < truth).sum(axis=0), (draws == truth).sum(axis=0)
    return (below + (1 + tied) * generator.random(len(truth))) / (len(draws) + 1)


def uniformity(fractions: Array) -> tuple[Array, float]:
    """Kolmogorov-Smirnov p-values of the columns of (experiments, quantities), and Bonferroni's for all."""
    from scipy.stats import kstest

    values = np.atleast_1d(kstest(fractions, "uniform", axis=0).pvalue)
    return values, min(1.0, float(len(values) * values.min()))
