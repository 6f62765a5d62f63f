import numpy as np
import pytest
from scipy.special import betainc

from mcmcpdf import Posterior
from mcmcpdf.fitting.replicas import Replicas
from mcmcpdf.model.pdfs.network import fresh_networks
from mcmcpdf.run.collector import check_networks
from mcmcpdf.studies.checks.lost_momentum import EXPORTED_X_MIN, lost_momentum, momentum_below_range
from tests.model.two_sets import network_card
from tests.run.harness import tiny_card


@pytest.fixture(scope="module")
def posterior(tmp_path_factory):
    return Posterior.from_card(tiny_card(tmp_path_factory.mktemp("tiny")))


def with_gluon(posterior, powers):
    theta = np.tile(posterior.start, (len(powers), 1))
    theta[:, posterior.names.index("Bg")] = powers
    return theta


def test_the_share_below_the_range_is_the_incomplete_beta_function(posterior):
    powers = np.array([-0.98, -0.9, -0.7, -0.3])
    lost = momentum_below_range(posterior, with_gluon(posterior, powers))[:, 0]
    gluon_momentum = lost / betainc(powers + 1, 7, EXPORTED_X_MIN)
    assert 0.3 < gluon_momentum[0] < 0.6
    np.testing.assert_allclose(gluon_momentum, gluon_momentum[0], rtol=1e-3)


def test_only_the_typical_draw_counts_and_its_exponent_is_named(posterior):
    assert lost_momentum(posterior, with_gluon(posterior, [-0.6, -0.5, -0.95])) is None
    flaw = lost_momentum(posterior, with_gluon(posterior, [-0.8, -0.5, -0.85]))
    assert flaw.names == ("Bg",) and "in g." in flaw.message


def test_networks_that_lose_momentum_fail(tmp_path):
    posterior = Posterior.from_card(network_card(tmp_path))
    theta = fresh_networks(posterior.card.pdfs.network, 10, np.random.default_rng(0))
    replicas = Replicas(theta, np.zeros(10), np.ones(10, bool), np.ones(10, int), theta[0])
    assert check_networks(posterior, replicas).verdict.converged
    (exponent,) = posterior.card.pdfs.small_x_parameters("g")
    theta[:, posterior.names.index(exponent)] = -0.9
    verdict = check_networks(posterior, replicas).verdict
    assert (verdict.converged, verdict.failed) == (False, (exponent,))
