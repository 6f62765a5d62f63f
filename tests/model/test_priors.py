"""Priors against SciPy's distributions, and their effect on fits and replicas against closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mcmcpdf import InputError, Posterior
from mcmcpdf.card import load_card
from mcmcpdf.card.parameters import Parameter
from mcmcpdf.fitting.minima import find_fit
from mcmcpdf.fitting.replicas import fit_replicas
from mcmcpdf.model.prior.independent import Prior
from mcmcpdf.model.prior.normalised import ProperPrior
from tests.model.linear import linear_card, normal, parabola


def log_normal(median, sigma):
    return {"prior": {"kind": "log_normal", "median": median, "sigma": sigma}}


CASES = [
    ({"min": -1, "max": 3}, stats.uniform(-1, 4)),
    (normal(0.5, 2), stats.norm(0.5, 2)),
    (normal(0.5, 2) | {"min": 0}, stats.norm(0.5, 2)),
    (normal(-20, 2) | {"min": 0.5, "max": 1.5}, stats.norm(-20, 2)),
    (log_normal(2, 0.7), stats.lognorm(0.7, scale=2)),
    (log_normal(2, 0.7) | {"min": -1, "max": 1.5}, stats.lognorm(0.7, scale=2)),
]


def prior_of(*entries):
    return Prior([Parameter.model_validate({"start": 1} | entry) for entry in entries])


def test_normalised_densities_and_draws():
    prior = prior_of(*(entry for entry, _ in CASES))
    proper = ProperPrior(prior, prior.lower, prior.upper)
    theta = proper.draw(4000, np.random.default_rng(0))
    expected = np.zeros(len(theta))
    for (entry, law), column in zip(CASES, theta.T, strict=True):
        above, beyond = law.sf([entry.get("min", -np.inf), entry.get("max", np.inf)])
        expected += law.logpdf(column) - np.log(above - beyond)
        assert stats.kstest((law.sf(column) - beyond) / (above - beyond), "uniform").pvalue > 0.005
    assert proper.log_density(theta) == pytest.approx(expected)
    assert proper.log_density(-theta).max() == -np.inf


@given(st.floats(0.1, 5), st.floats(0.1, 5), st.none() | st.floats(-2, 2))
def test_gradient(first, second, shift):
    prior, theta = prior_of(normal(1, 0.3), CASES[0][0], log_normal(2, 0.5)), np.array([[first, 0, second]])
    shifts = None if shift is None else np.full((1, 2), shift)
    up, down = (prior.penalty(theta + sign * 1e-6 * np.eye(3), shifts)[0] for sign in (1, -1))
    assert prior.penalty(theta, shifts)[1][0] == pytest.approx((up - down) / 2e-6, abs=1e-4)


def test_log_normal_vanishes_from_zero_down(tmp_path):
    posterior = Posterior.from_card(linear_card(tmp_path, log_normal(0.15, 0.5)))
    assert (posterior.log_density([[0.0], [-0.1]]) == -np.inf).all()
    assert not posterior.gradient([[0.0], [-0.1]]).any()


def replicas_of(posterior, fit):
    blocks = [fit_replicas(posterior, fit, block) for block in range(40)]
    assert all(block.converged.all() for block in blocks)
    return np.concatenate([block.theta for block in blocks])


def test_a_normal_prior_adds_its_precision(tmp_path):
    centre, width, _ = parabola(Posterior.from_card(linear_card(tmp_path, {})))
    posterior = Posterior.from_card(linear_card(tmp_path, normal(centre + 2 * width, width)))
    fit, expected = find_fit(posterior), stats.norm(centre + width, width / np.sqrt(2))
    assert fit.values[0] == pytest.approx(expected.mean(), abs=0.02 * width)
    assert fit.errors[0] == pytest.approx(expected.std(), rel=0.01)
    assert stats.kstest(replicas_of(posterior, fit)[:, 0], expected.cdf).pvalue > 0.01


def test_replicas_follow_a_log_normal_prior_where_the_data_are_silent(tmp_path):
    strange = {"s": {"A": "Asea / 2 + silent * 1e-9", "B": -0.1, "C": 6.0}}
    card = linear_card(tmp_path, {}, others={"silent": {"start": 1} | log_normal(2, 0.7)}, pdfs=strange)
    posterior = Posterior.from_card(card)
    fit = find_fit(posterior)
    assert fit.values[1] == pytest.approx(2 * np.exp(-(0.7**2)), rel=0.02)
    assert stats.kstest(replicas_of(posterior, fit)[:, 1], stats.lognorm(0.7, scale=2).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (normal(0, 0), "sd"),
        (log_normal(-1, 1), "median"),
        (log_normal(1, 1) | {"start": 0}, "positive start"),
        ({"min": 1, "max": 0}, "not below"),
        ({"min": 1}, "below min"),
        ({"prior": {"kind": "gaussian"}}, "normal"),
        ({"max": float("inf")}, "max"),
    ],
)
def test_bad_priors_are_refused(tmp_path, entry, words):
    with pytest.raises(InputError, match=f"Asea.*{words}"):
        load_card(linear_card(tmp_path, entry))
