"""A bound that stands for "no limit" changes nothing, but for the prior's normalisation."""

import numpy as np
import pytest

from mcmcpdf import Posterior
from mcmcpdf.card import Card
from mcmcpdf.fitting.minima import find_fit
from mcmcpdf.fitting.replicas import fit_replicas
from mcmcpdf.studies.evidence import compute_evidence
from mcmcpdf.studies.methods.profiles import profiles
from mcmcpdf.studies.quantities import Quantities
from tests.model.linear import linear_card, parabola


def outcome(posterior, fit):
    ends = profiles(posterior, fit, Quantities(posterior, ["Cg", "Euv"]), np.array([-1.0, 2.0])).ends
    return fit.values, fit.errors, fit_replicas(posterior, fit, 0, 30).theta, ends


@pytest.fixture(scope="module")
def unbounded(hera, hera_fit):
    return outcome(hera, hera_fit)


@pytest.mark.parametrize(
    "bounds", [{"min": 0, "max": 1e9}, {"max": 1e8}, {"min": -1e12}, {"min": -1e30, "max": 1e30}], ids=str
)
def test_fits_replicas_and_profiles(hera, hera_fit, unbounded, bounds):
    card = hera.card.model_dump()
    for name in ["Cg"] if bounds.get("min") == 0 else hera.names:
        card["parameters"][name] |= bounds
    posterior = Posterior(Card.model_validate(card), hera.data, hera.state)
    fit, column = find_fit(posterior), hera.names.index("Cg")
    assert fit.valid and fit.chi2 == pytest.approx(1226.62, abs=0.01)
    assert (fit.values[column], fit.errors[column]) == pytest.approx((6.78, 0.63), abs=0.006)
    assert len(fit.minima) == len(hera_fit.minima)
    for found, expected in zip(outcome(posterior, fit), unbounded, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_the_evidence_falls_by_the_logarithm_of_the_range(tmp_path):
    posterior = Posterior.from_card(linear_card(tmp_path, {"min": -1e12, "max": 1e9}))
    found, (_, width, chi2) = compute_evidence(posterior, find_fit(posterior)), parabola(posterior)
    assert not found.faults
    expected = np.log(np.sqrt(2 * np.pi) * width / (1e12 + 1e9)) - chi2 / 2
    assert found.log_evidence == pytest.approx(expected, abs=0.03)
