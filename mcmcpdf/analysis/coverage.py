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
        mean_coverage_error=covered.mean(axis=2).std(axis=0) / np.sqrt(max(count - 1, 1)),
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
    """The p-value that each column of (experiments, quantities) is uniform, and that all are.

    The normal quantiles of uniform fractions are unit normal. Their mean shows a shift and their mean square
    a wrong width, both much sooner than Kolmogorov and Smirnov's test, which is there for any other fault.
    The smallest p-value is multiplied by the number of tests (Bonferroni's bound).
    """
    from scipy.stats import chi2, kstest, norm

    count, scores = len(fractions), norm.ppf(fractions)
    shift = 2 * norm.sf(np.abs(scores.sum(axis=0)) / np.sqrt(count))
    squares = (scores**2).sum(axis=0)
    width = 2 * np.minimum(chi2.cdf(squares, count), chi2.sf(squares, count))
    values = np.minimum(1, 3 * np.min([shift, width, kstest(fractions, "uniform", axis=0).pvalue], axis=0))
    return values, min(1.0, float(len(values) * values.min()))
