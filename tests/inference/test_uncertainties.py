"""Eigenvectors, the envelope and profiles, on targets with closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mcmcpdf.inference.optimise import envelope, hessian
from mcmcpdf.inference.optimise.lagrange import profile

seeds = st.integers(0, 2**32 - 1)
quick = settings(max_examples=15, deadline=None, derandomize=True)
HEIGHTS = np.array([-2.0, -1, 1, 2])


def random_covariance(seed, size):
    generator = np.random.default_rng(seed)
    root = generator.normal(size=(size, size + 2)) * 10 ** generator.uniform(-2, 1, (size, 1))
    return root @ root.T


def quadratic(covariance):
    precision = np.linalg.inv(covariance)
    return lambda theta: (np.vecdot(theta @ precision, theta), 2 * theta @ precision)


def coordinate(theta, indices):
    return theta[np.arange(len(theta)), indices], np.eye(theta.shape[1])[indices]


def free(size):
    return np.full(size, -np.inf), np.full(size, np.inf)


@quick
@given(seeds, st.integers(1, 8))
def test_a_quadratic_chi2_gives_its_covariance_and_unit_steps(seed, size):
    covariance = random_covariance(seed, size)
    chi2 = quadratic(covariance)
    axes = hessian.eigenvectors(hessian.covariance_at(chi2, np.zeros(size)))
    np.testing.assert_allclose(axes.T @ axes, covariance, rtol=1e-6, atol=1e-12)
    lengths = hessian.reach(lambda theta: chi2(theta)[0] < 9, np.zeros(size), axes)
    np.testing.assert_allclose(lengths, 3, rtol=1e-3)


@quick
@given(seeds, st.integers(1, 8), st.floats(0, 30), st.sampled_from([-1, 1]))
def test_the_error_at_a_bound_reaches_unit_delta_chi2_inwards(seed, size, pull, side):
    """The bound cuts the first parameter `pull` standard deviations from the free minimum."""
    covariance = random_covariance(seed, size)
    sigma, whole = np.sqrt(covariance[0, 0]), quadratic(covariance)
    minimum = side * pull * covariance[0] / sigma

    def chi2(theta):
        values, gradients = whole(theta)
        return np.where(side * (theta[:, 0] - minimum[0]) >= 0, values, np.inf), gradients

    error = np.sqrt(hessian.covariance_at(chi2, minimum)[0, 0])
    assert error == pytest.approx(sigma * (np.hypot(pull, 1) - pull), rel=2e-3)


def test_a_saddle_has_no_covariance():
    assert hessian.covariance_at(quadratic(np.diag([1.0, -1])), np.zeros(2)) is None


def test_asymmetric_errors_take_each_pair_s_extremes():
    down, up = hessian.asymmetric_errors(np.array([[3.0, 4, -1], [-2, 1, -2]]))
    assert (down, up) == pytest.approx((8**0.5, 5))


def test_set_limits_are_rescaled_quantiles():
    assert hessian.chi2_limits(80.0, 100, 0.9) == pytest.approx(80 * 118.498 / 99.334, rel=1e-5)


@pytest.mark.parametrize("count", [1, 7])
def test_shortfall_on_the_circle_and_the_sphere(count):
    """The talk's (1 - θ/π)ⁿ, and Archimedes' uniform height."""
    factors = np.array([1, 1.1, 2, 5])
    circle = (1 - np.arccos(1 / factors) / np.pi) ** count
    np.testing.assert_allclose(envelope.shortfall_probability(factors, 2, count), circle)
    np.testing.assert_allclose(
        envelope.shortfall_probability(factors, 3, count), (0.5 + 0.5 / factors) ** count
    )


@pytest.mark.parametrize("count", [100, 500])
def test_shortfall_matches_simulation_in_23_dimensions(count):
    reach = envelope.simulated_reach(23, count, 500, np.random.default_rng(1))
    assert stats.kstest(reach, lambda each: envelope.shortfall_probability(1 / each, 23, count)).pvalue > 0.01
    assert envelope.shortfall_probability(envelope.median_shortfall(23, count), 23, count) == pytest.approx(
        0.5
    )


@quick
@given(seeds, st.integers(1, 6))
def test_profiles_of_a_quadratic_chi2(seed, size):
    covariance = random_covariance(seed, size)
    guess = np.diag(np.diag(covariance)) / 3
    found = profile(
        quadratic(covariance), coordinate, np.arange(size), HEIGHTS, (np.zeros(size), guess), free(size)
    )
    assert found.converged.all()
    np.testing.assert_allclose(found.ends, np.outer(np.sqrt(np.diag(covariance)), HEIGHTS), rtol=3e-3)


def curved(theta):
    """The profile of the first coordinate is 2 ln(1 + x²/2), which is concave beyond √2."""
    x, y = theta.T
    ridge = 5 * (y - x**2)
    return 2 * np.log1p(x**2 / 2) + ridge**2, np.column_stack(
        [2 * x / (1 + x**2 / 2) - 20 * x * ridge, 10 * ridge]
    )


def test_a_concave_profile_along_a_curved_ridge():
    found = profile(curved, coordinate, np.arange(1), HEIGHTS, (np.zeros(2), np.diag([1, 0.04])), free(2))
    assert found.converged.all()
    np.testing.assert_allclose(
        found.ends[0], np.sign(HEIGHTS) * np.sqrt(2 * np.expm1(HEIGHTS**2 / 2)), rtol=0.01
    )


def test_a_profile_ends_at_a_bound():
    bounds = np.array([-1.5, -np.inf]), np.array([np.inf, 0.2])
    covariance = np.array([[1, 0.6], [0.6, 1]])
    found = profile(
        quadratic(covariance), coordinate, np.arange(1), HEIGHTS, (np.zeros(2), covariance), bounds
    )
    held = 0.6 * 0.2 + 0.8 * np.sqrt(HEIGHTS[2:] ** 2 - 0.2**2)
    assert found.converged.all()
    np.testing.assert_allclose(found.ends[0], [-1.5, -1, *held], rtol=3e-3)
