"""Pareto-smoothed weights against ArviZ, and weighted estimates against closed forms."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcmcpdf.analysis.importance import pareto_smooth, weighted_estimate

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import arviz


@given(st.integers(0, 1000), st.integers(100, 5000), st.floats(-2, 0.6), st.floats(0.2, 1))
def test_smoothing_is_arvizs(seed, count, curvature, efficiency):
    x = np.random.default_rng(seed).standard_normal(count)
    log_weights = curvature * x**2 + 3 * x * (curvature < 0.1)
    found = pareto_smooth(log_weights, efficiency)
    if found.pareto_k > -np.inf:
        expected, shape = arviz.psislw(log_weights.copy(), efficiency)
        assert found.pareto_k == pytest.approx(float(shape), abs=1e-6)
        assert found.weights == pytest.approx(np.exp(expected), rel=1e-6)
    else:
        assert found.weights == pytest.approx(np.exp(log_weights) / np.exp(log_weights).sum())


@pytest.mark.parametrize("shape", [0.2, 0.5, 0.9])
def test_the_shape_of_pareto_weights(shape):
    log_weights = shape * np.random.default_rng(0).exponential(size=400_000)
    assert pareto_smooth(log_weights).pareto_k == pytest.approx(shape, abs=0.08)


def test_a_cut_keeps_equal_weights():
    found = pareto_smooth(np.where(np.arange(1000) < 300, 0.0, -np.inf))
    assert found.ess == pytest.approx(300)
    assert found.pareto_k < found.pareto_k_limit


@pytest.mark.parametrize("log_weights", [[-np.inf] * 50, [0.0] + [-np.inf] * 49, -1e4 * np.arange(500.0)])
def test_hopeless_weights_are_unreliable(log_weights):
    found = pareto_smooth(np.array(log_weights))
    assert found.pareto_k > found.pareto_k_limit
    assert found.ess <= 1


def test_weighted_estimates_and_their_errors():
    """A standard normal, weighted to the normal with mean 0.5 and width 0.8."""
    estimates = []
    for x in np.random.default_rng(1).standard_normal((100, 32, 100)):
        weights = pareto_smooth((x**2 / 2 - ((x - 0.5) / 0.8) ** 2 / 2).ravel()).weights
        estimates.append(weighted_estimate(x, weights.reshape(x.shape)))
    assert np.std([(each.mean - 0.5) / each.mean_error for each in estimates]) == pytest.approx(1, abs=0.2)
    assert np.std([(each.sd - 0.8) / each.sd_error for each in estimates]) == pytest.approx(1, abs=0.2)
    assert np.mean([each.mean for each in estimates]) == pytest.approx(0.5, abs=0.005)
    assert np.mean([each.quantiles[0.975] for each in estimates]) == pytest.approx(0.5 + 1.96 * 0.8, abs=0.02)
