import csv

import numpy as np
import pytest
from scipy import stats

from mcmcpdf.analysis import estimate, judge, thermalisation_cut
from mcmcpdf.fitting.chains import SEGMENT_DRAWS, sample_segment, tune
from mcmcpdf.fitting.from_card import Posterior
from mcmcpdf.fitting.minima import find_fit
from mcmcpdf.records import pack, unpack


def chains(posterior, sampler, draws):
    segments, last = [], None
    for segment in range(draws // SEGMENT_DRAWS):
        segments.append(sample_segment(posterior, sampler, 0, segment, last))
        last = segments[-1].theta[:, -1]
    cut = thermalisation_cut(np.hstack([part.log_density for part in segments])).cut
    return (np.hstack([getattr(part, name) for part in segments])[:, cut:] for name in ("theta", "chi2"))


@pytest.fixture(scope="module")
def sampler(hera, hera_fit):
    return tune(hera, hera_fit)


@pytest.fixture(scope="module")
def draws(hera, sampler):
    return tuple(chains(hera, sampler, 500))


def assert_reference_quantiles(shared, card, theta):
    with (shared / "reference" / "posteriors.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["card"] == card]
    expected = np.array([[float(row[key]) for row in rows] for key in ("q16", "q50", "q84", "sd")])
    found = np.quantile(theta, [0.16, 0.5, 0.84], axis=(0, 1))
    assert np.abs((found - expected[:3]) / expected[3]).max() < 0.05


def test_hera_converges_with_more_than_one_effective_draw_per_draw(hera, hera_fit, draws):
    theta, chi2 = draws
    estimates = {name: estimate(theta[..., index]) for index, name in enumerate(hera.names)}
    assert judge(estimates | {"chi2": estimate(chi2)}).converged
    assert min(entry.ess_bulk for entry in estimates.values()) > chi2.size
    assert np.mean(chi2 - hera_fit.chi2) == pytest.approx(10.2, abs=0.15)
    np.testing.assert_allclose(chi2[:, -1], hera.chi2(theta[:, -1]), atol=2e-3)


def test_the_draws_satisfy_steins_identity(hera, draws):
    """E[(θ - mean) ∂ ln p] = -1 for exact draws, and the exact gradient plays no part in making them."""
    theta = draws[0][:, ::12]
    products = (theta - theta.mean(axis=(0, 1))) * hera.gradient(theta.reshape(-1, 10)).reshape(theta.shape)
    frame = np.linalg.cholesky(np.cov(theta.reshape(-1, 10).T))
    z = np.linalg.solve(frame, (theta - theta.mean(axis=(0, 1))).reshape(-1, 10).T).T
    whitened = (z * (hera.gradient(theta.reshape(-1, 10)) @ frame)).reshape(theta.shape)
    for means in (products.mean(axis=1), whitened.mean(axis=1)):
        assert np.abs((means.mean(axis=0) + 1) / stats.sem(means, axis=0)).max() < 4.5


def test_hera_has_the_reference_quantiles(shared, draws):
    assert_reference_quantiles(shared, "hera", draws[0])


@pytest.mark.parametrize("maps_only", [True, False])
def test_hera_one_has_the_reference_quantiles_and_the_published_table(shared, maps_only):
    posterior = Posterior.from_card(shared / "cards" / "hera1.yaml")
    sampler = tune(posterior, find_fit(posterior), maps_only=maps_only)
    assert (sampler.tuning.mixture is None) == maps_only
    theta, _ = chains(posterior, sampler, 1000)
    assert_reference_quantiles(shared, "hera1", theta)
    published = [(-0.0537, 0.003, 0.0299, -0.0632, 0.0168), (5.9483, 0.12, 0.5037, 5.8952, 0.15)]
    for column, (mean, mean_tolerance, sd, mode, mode_tolerance) in enumerate(published):
        found = estimate(theta[..., column])
        assert found.mean == pytest.approx(mean, abs=mean_tolerance)
        assert found.sd == pytest.approx(sd, rel=0.1)
        assert found.mode == pytest.approx(mode, abs=mode_tolerance)


def test_the_surrogate_follows_the_posterior_and_its_own_potential(hera, hera_fit, sampler, draws):
    surrogate, theta = sampler.tuning.in_maps.modes[0].surrogate.bind(hera), draws[0][:, -1]
    assert np.std(surrogate.log_density(theta) - hera.log_density(theta)) < 0.1
    steps = 0.02 * np.linalg.cholesky(hera_fit.covariance).T
    change = surrogate.log_density(theta[0] + steps) - surrogate.log_density(theta[0] - steps)
    np.testing.assert_allclose(2 * steps @ surrogate.gradient(theta[:1])[0], change, atol=3e-3)


def test_a_segment_follows_from_the_stored_tuning_and_its_place(hera, sampler):
    first = sample_segment(hera, sampler, 3, 0, None)
    np.testing.assert_array_equal(sample_segment(hera, unpack(pack(sampler)), 3, 0, None).theta, first.theta)
    assert not np.isin(sample_segment(hera, sampler, 4, 0, None).theta, first.theta).any()
