"""Goodness of fit and each set's χ², against closed forms and simulation."""

import numpy as np
import pytest
from scipy import stats

from mcmcpdf import Posterior
from mcmcpdf.data import Data
from mcmcpdf.fitting.minima import Fit, Minimum
from mcmcpdf.fitting.replicas import REPLICA_BLOCK
from mcmcpdf.output.text.goodness import goodness_verdict
from mcmcpdf.studies import goodness
from mcmcpdf.studies.breakdown import chi2_by_set
from mcmcpdf.studies.goodness import chi2_test, goodness_of_fit, goodness_of_run
from mcmcpdf.studies.precision import Precision
from tests.model.linear import linear_card, normal
from tests.model.two_sets import split_posterior


def fit_at(posterior, theta):
    return Fit((Minimum(theta, posterior.chi2(theta)[0], np.eye(len(theta)), 1.0, True),))


def shaped(folder, sd):
    """21 parameters with normal priors, in which the 24 predictions are linear."""
    names = {flavour: [f"{flavour}{order}" for order in range(10)] for flavour in ("ubar", "dbar")}
    pdfs = {key: {"A": 0.15, "B": -0.1, "C": 6.0, "chebyshev": each} for key, each in names.items()}
    others = {name: {"start": 0.0} | normal(0, sd) for each in names.values() for name in each}
    posterior = Posterior.from_card(linear_card(folder, normal(0.15, sd), others=others, pdfs=pdfs))
    truth = posterior.predictions(posterior.start)[0]
    frozen = posterior.errors.frozen(truth)
    noise = frozen.noise(np.random.default_rng(0).normal(size=(1, sum(frozen.absolute.shape))))[0]
    posterior = posterior.changed(values=truth + noise)
    residuals = posterior.residuals(np.vstack([posterior.start, posterior.start + 0.01 * np.eye(21)]))
    return posterior, residuals[0], (residuals[0] - residuals[1:]).T / 0.01


@pytest.mark.parametrize("sd", [0.003, 0.05])
def test_the_effective_parameters_are_the_trace_of_the_hat_matrix(tmp_path, sd):
    posterior, data, design = shaped(tmp_path, sd)
    solution = np.linalg.solve(design.T @ design + np.eye(21) / sd**2, design.T)
    found = goodness_of_fit(posterior, fit_at(posterior, posterior.start + solution @ data))
    assert found.effective_parameters == pytest.approx(np.trace(design @ solution), rel=1e-4)
    # By the plain count of 3 degrees of freedom, this good fit would be a poor one.
    assert stats.chi2.sf(found.chi2, 3) < 0.01 < found.p_value and not found.poor


def test_the_priors_share_is_how_an_error_grows_with_their_widths(tmp_path):
    posterior, _, design = shaped(tmp_path, 0.05)
    gradients = np.vstack([design[::5], np.eye(21)[::4]])
    narrow, wide = (
        np.vecdot(gradients @ np.linalg.inv(design.T @ design + np.eye(21) / sd**2), gradients)
        for sd in 0.05 * np.exp([-1e-3, 1e-3])
    )
    shares = Precision.at(posterior, posterior.start).prior_shares(gradients)
    np.testing.assert_allclose(shares, np.log(wide / narrow) / 4e-3, atol=1e-3)
    assert shares.min() < 0.2 and shares.max() > 0.8


@pytest.mark.parametrize("strength", [0.03, 0.3, 3.0])
def test_p_values_are_uniform_for_truths_drawn_from_the_prior(strength):
    generator = np.random.default_rng(1)
    design = strength * generator.normal(size=(30, 26)) * np.geomspace(0.1, 1, 26)
    hat = design @ np.linalg.solve(design.T @ design + np.eye(26), design.T)
    data = generator.normal(size=(4000, 26)) @ design.T + generator.normal(size=(4000, 30))
    shares = np.linalg.eigvalsh(hat)[-26:]
    p_values = np.array([chi2_test(each, 30, shares).p_value for each in ((data - data @ hat) ** 2).sum(1)])
    assert stats.kstest(p_values, "uniform").statistic < 0.03
    assert 0.005 < np.mean(p_values < 0.01) < 0.018


def test_flat_priors_give_the_plain_chi2_law(result):
    found = goodness_of_run(result.stored)
    assert (found.chi2, found.effective_parameters, found.degrees_of_freedom) == (result.fit.chi2, 3, 21)
    assert found.p_value == pytest.approx(stats.chi2.sf(result.fit.chi2, 21))
    assert goodness_verdict(found, "chi2").isascii()


def test_how_far_replicas_follow_their_noise_counts_the_parameters(result, monkeypatch):
    """The count for networks, tried where the answer is known."""
    monkeypatch.setattr(goodness, "NETWORK_BLOCK", REPLICA_BLOCK)
    assert goodness._network_parameters(result.posterior, result.stored) == pytest.approx(3, abs=0.75)


def test_a_parameter_that_a_bound_holds_is_not_counted(tmp_path):
    posterior = Posterior.from_card(linear_card(tmp_path, {"start": 0.1, "max": 0.12}))
    found = goodness_of_fit(posterior, fit_at(posterior, np.array([0.12])))
    assert found.degrees_of_freedom == 24 and found.poor


def test_as_many_parameters_as_points_leave_nothing_to_test():
    found = chi2_test(1e-9, 3, np.ones(3))
    assert not found.poor and "cannot be tested" in goodness_verdict(found)


@pytest.mark.parametrize("option", ["error_scales", "outliers"])
def test_a_likelihood_that_follows_the_scatter_is_tested_with_the_quoted_errors(tmp_path, option):
    plain, allowing = (split_posterior(tmp_path, (1, 1.1), likelihood=each) for each in ({}, {option: True}))
    theta = np.append(plain.start, [2.0, 3.0])[: len(allowing.names)]
    expected, found = (
        goodness_of_fit(plain, fit_at(plain, theta[:3])),
        goodness_of_fit(allowing, fit_at(allowing, theta)),
    )
    assert (found.chi2, found.degrees_of_freedom) == pytest.approx((expected.chi2, 21), rel=1e-4)
    assert expected.poor and not found.poor and "allows for" in goodness_verdict(found)
    assert chi2_by_set(allowing, theta).total == pytest.approx(allowing.chi2(theta)[0])


def test_an_offset_counts_as_far_as_the_data_fix_it(tmp_path):
    posterior = split_posterior(tmp_path, likelihood={"offsets": True})
    core, tail = (
        goodness_of_fit(posterior, fit_at(posterior, np.append(posterior.start[:-1], score)))
        for score in (0.0, 2.0)
    )
    assert 3 < core.effective_parameters < 3.1 and 3.9 < tail.effective_parameters < 4.1


def test_a_sets_chi2_is_that_of_a_card_with_it_alone(tmp_path):
    posterior = split_posterior(tmp_path, (1, 1.02, 0.97))
    found = chi2_by_set(posterior, posterior.start)
    for each, data_set in zip(found.sets, posterior.data.sets, strict=True):
        alone = Posterior.build(posterior.card, Data((data_set,)))
        assert (each.name, each.points) == (data_set.name, 8)
        assert each.chi2 == pytest.approx(alone.chi2(alone.start)[0], rel=1e-3)
    assert found.total == pytest.approx(posterior.chi2(posterior.start)[0])
