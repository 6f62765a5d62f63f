import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcmcpdf.inference.transport.fit import DESIGNS, fit_transport
from mcmcpdf.inference.transport.layers import Skew
from mcmcpdf.inference.transport.partial import Scored
from mcmcpdf.inference.transport.transport import Transport
from tests.inference.targets import Banana, Gaussian

LOWER, UPPER = np.array([0, -np.inf, -np.inf, -1.0]), np.array([np.inf, np.inf, np.inf, 1.0])


def awkward_draws(count=4000):
    """Bounded, skewed, curved and of varying width."""
    a, b, c, d = np.random.default_rng(0).standard_normal((4, count))
    first = np.abs(a)
    return np.column_stack([first, first**2 + 0.1 * b * np.exp(first / 3), np.exp(c / 2), np.tanh(d)])


@pytest.fixture(scope="module")
def transport():
    return fit_transport(awkward_draws(), LOWER, UPPER)


def test_the_map_whitens_the_draws(transport):
    np.testing.assert_allclose(np.cov(transport.inverse(awkward_draws())), np.eye(4), atol=0.15)


@given(st.integers(0, 2**32))
def test_inverse_jacobian_and_gradient_agree_with_the_map(transport, seed):
    generator = np.random.default_rng(seed)
    skew = Skew(
        *generator.uniform(
            [[[-0.3]], [[0.8]], [[0.7]], [[-0.2]]], [[[0.3]], [[1.2]], [[1]], [[0.2]]], (4, 4, 1)
        )
    )
    transport, z = Transport((skew, *transport.layers)), generator.uniform(-1.2, 1.2, (4, 1))
    theta, log_jacobian = transport.forward(z)
    assert ((theta > LOWER) & (theta < UPPER)).all()
    np.testing.assert_allclose(transport.inverse(theta), z, atol=1e-8)
    target = Gaussian(np.eye(4) + 0.5)
    (up, log_up), (down, log_down) = (transport.forward(z + step * np.eye(4)) for step in (1e-5, -1e-5))
    assert np.linalg.slogdet((up - down) / 2e-5)[1] == pytest.approx(log_jacobian[0], abs=1e-5)
    slope = (target.log_density(up) + log_up - target.log_density(down) - log_down) / 2e-5
    np.testing.assert_allclose(transport.gradient(target, z)[:, 0], slope, rtol=1e-3, atol=1e-3)


def test_the_map_invents_no_curvature_from_few_distinct_draws():
    generator = np.random.default_rng(1)
    stuck = np.repeat(generator.standard_normal((128, 10)), 30, axis=0)
    unbounded = np.full(10, np.inf)
    z = fit_transport(stuck, -unbounded, unbounded).inverse(generator.standard_normal((2000, 10)))
    assert np.median((z**2).sum(axis=0)) < 14


@given(st.integers(0, 2**32), st.integers(1, 30))
def test_gradients_give_a_normals_covariance_from_few_and_misplaced_draws(seed, size):
    generator = np.random.default_rng(seed)
    root = np.eye(size) + generator.standard_normal((size, size)) / (3 * size**0.5)
    target, theta = Gaussian(root @ root.T), 1 + generator.standard_normal((3 * size + 10, size))
    unbounded, rows = np.full(size, np.inf), np.arange(len(theta))
    frame = (
        Scored(theta, rows, target.gradient(theta), -unbounded, unbounded)
        .fit(rows[:0], DESIGNS[0])
        .layers[0]
        .frame
    )
    np.testing.assert_allclose(frame @ frame.T, target.covariance, atol=1e-6)


def test_a_curved_map_wins_its_trial_only_where_it_is_needed():
    z = np.random.default_rng(2).standard_normal((3000, 2))
    bent = np.column_stack([10 * z[:, 0], z[:, 1] + 10 - 10 * z[:, 0] ** 2])
    for target, theta, needed in ((Banana(), bent, True), (Gaussian(np.eye(2)), z, False)):
        scored = Scored(
            theta, np.arange(len(z)), target.gradient(theta), np.full(2, -np.inf), np.full(2, np.inf)
        )
        affine, curved = (scored.trial(np.arange(count), DESIGNS[-1])[0] for count in (0, 2))
        assert (curved < affine / 2) == needed
