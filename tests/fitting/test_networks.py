import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad_vec

from mcmcpdf import InputError, Posterior
from mcmcpdf.card import load_card
from mcmcpdf.fitting.network_replicas import network_centre, train_replicas
from mcmcpdf.model.pdfs.network import fresh_networks
from tests.conftest import ROOT
from tests.model.two_sets import assert_gradient, network_card


@pytest.fixture(scope="module")
def posterior(tmp_path_factory):
    return Posterior.from_card(network_card(tmp_path_factory.mktemp("card"), network={"hidden": [5, 4]}))


@settings(max_examples=10)
@given(seed=st.integers(0, 2**32))
def test_the_gradient_in_the_weights(posterior, seed):
    generator, network = np.random.default_rng(seed), posterior.card.pdfs.network
    direction = generator.standard_normal(len(posterior.names)) * (
        np.arange(len(posterior.names)) < network.weights
    )
    assert_gradient(posterior, fresh_networks(network, 1, generator)[0], direction)


def test_trained_networks_on_hera_fit_as_well_as_ten_parameters_and_keep_the_sum_rules():
    posterior = Posterior.from_card(ROOT / "configs" / "hera-network.yaml")
    replicas = train_replicas(posterior, network_centre(posterior), 0, 12)
    mean = posterior.predictions(replicas.theta).mean(axis=0)[None]
    assert replicas.converged.all()
    assert posterior.likelihood.evaluate(mean, posterior.values - mean, False)[0] < 1226.5

    def integrands(logarithm):
        x = np.exp([logarithm])
        xf = posterior.node_values(replicas.theta, x)
        return np.array([xf[:, 1], xf[:, 2], x * xf @ [1, 1, 1, 2, 2, 2]])

    integrals = quad_vec(integrands, -50, 0, epsabs=1e-4, points=[-10, -3, -1])[0]
    assert np.abs(integrals / [[2], [1], [1]] - 1).max() < 1e-3


def test_positivity_restrains_the_networks(tmp_path):
    wall = {"observables": ["dv", "s", "g"], "x": [0.01, 0.1, 0.4], "q2": 1.9, "tolerance": 0.01}
    posterior = Posterior.from_card(network_card(tmp_path, positivity=wall))
    # With a third of the measured values, a sea that stays positive is hard to afford.
    posterior = posterior.changed(values=posterior.values / 3)
    lowest = [
        np.median(
            posterior.positivity.heights(train_replicas(each, network_centre(each), 0, 5).theta).min(axis=1)
        )
        for each in (posterior, posterior.changed(walls=()))
    ]
    assert lowest[1] < -5 and lowest[0] > -3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sampler": {"chains": 4}}, "replicas only"),
        ({"count": 0}, "at least 2"),
        ({"parameters": {"a": {"start": 0.118}}, "theory": {"alpha_s": "a"}}, "parameters.a: a network card"),
        ({"likelihood": {"offsets": True}}, "fixed Gaussian covariance"),
        ({"network": {"hidden": [100, 100]}}, "the limit is 2000"),
        ({"network": {"uv": {"B": [0.1, 1], "C": [2, 3]}}}, "B of uv"),
        ({"network": {"hiden": [3]}}, "nearest valid one is 'hidden'"),
    ],
)
def test_refusals(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_card(network_card(tmp_path, **changes))
