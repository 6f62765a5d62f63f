import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from mcmcpdf.analysis import interval, most_probable
from mcmcpdf.errors import InputError

KINDS = ["equal-tailed", "mode", "highest-density"]


def test_intervals_of_a_gamma_distribution():
    law, mode = stats.gamma(4), 3
    samples = law.rvs(400_000, random_state=0)
    start = optimize.minimize_scalar(lambda p: law.ppf(p + 0.68) - law.ppf(p), bounds=(0, 0.3)).x
    below = law.cdf(mode)
    fractions = [(0.5, 0.16, 0.84), (below, 0.32 * below, 0.68 + 0.32 * below), (below, start, start + 0.68)]
    for kind, expected in zip(KINDS, fractions, strict=True):
        found = interval(samples, kind, 0.68)
        np.testing.assert_allclose([found.centre, found.lower, found.upper], law.ppf(expected), atol=0.08)


@pytest.mark.parametrize(
    ("law", "mode"), [(stats.expon(), 0), (stats.lognorm(0.7), np.exp(-0.49)), (stats.cauchy(5), 5)]
)
def test_the_mode_at_a_bound_and_under_long_tails(law, mode):
    found, _ = most_probable(law.rvs((64, 2000), random_state=0))
    assert found == pytest.approx(mode, abs=0.05)


@given(st.sampled_from(KINDS), st.floats(0.3, 0.99), st.integers(0, 100))
def test_an_interval_holds_its_share_of_each_column(kind, level, seed):
    samples = np.random.default_rng(seed).gamma([[1, 2, 3], [5, 10, 50]], size=(2000, 2, 3))
    found = interval(samples, kind, level)
    np.testing.assert_allclose(
        ((found.lower <= samples) & (samples <= found.upper)).mean(axis=0), level, atol=2e-3
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_constant_has_no_width(kind):
    found = interval(np.full(50, 0.25), kind)
    assert found.centre == found.lower == found.upper == 0.25


@pytest.mark.parametrize("options", [{"kind": "hdi"}, {"level": 68}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        interval(np.arange(10), **options)


def test_an_interval_of_few_samples_holds_its_share_of_further_ones():
    samples = np.random.default_rng(0).exponential(size=(25, 100_000))
    found = interval(samples[1:], level=0.68)
    assert ((found.lower < samples[0]) & (samples[0] < found.upper)).mean() == pytest.approx(0.68, abs=0.01)
    expected = np.quantile(samples[1:], [0.5, 0.16, 0.84], axis=0, method="weibull")
    np.testing.assert_allclose([found.centre, found.lower, found.upper], expected)
