"""The evidence of real posteriors against closed forms and quadrature."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from mcmcpdf import InputError, Posterior
from mcmcpdf.fitting.minima import find_fit
from mcmcpdf.studies.evidence import compute_evidence
from tests.model.linear import linear_card, normal, parabola


def evidence_of(posterior):
    found = compute_evidence(posterior, find_fit(posterior))
    assert not found.faults
    return found


@pytest.fixture(scope="module")
def likelihood(tmp_path_factory):
    return parabola(Posterior.from_card(linear_card(tmp_path_factory.mktemp("linear"), {})))


def test_a_truncated_normal_prior(tmp_path, likelihood):
    centre, width, chi2 = likelihood
    prior = normal(centre + width, width) | {"min": float(centre), "start": float(centre + width)}
    found = evidence_of(Posterior.from_card(linear_card(tmp_path, prior)))
    whole = -chi2 / 2 - np.log(2) / 2 - 1 / 4
    expected = whole + stats.norm.logcdf(np.sqrt(0.5)) - stats.norm.logcdf(1)
    assert found.log_evidence == pytest.approx(expected, abs=0.03)


def test_two_modes_of_a_squared_amplitude(tmp_path, likelihood):
    """Asea = ±0.39 fit alike, and the prior favours one."""
    pdfs = {
        flavour: {"A": f"Asea * Asea * {share}", "B": -0.1, "C": 6.0}
        for flavour, share in (("ubar", 1), ("dbar", 1), ("s", 0.5))
    }
    found = evidence_of(Posterior.from_card(linear_card(tmp_path, normal(-0.2, 0.5), pdfs=pdfs)))
    centre, width, chi2 = likelihood
    peaks = np.sqrt(centre) * np.array([-1, 1])
    masses = stats.norm(-0.2, 0.5).pdf(peaks) * np.sqrt(2 * np.pi) * width / (2 * np.sqrt(centre))
    assert found.tempered.weights == pytest.approx(masses / masses.sum(), abs=0.02)
    assert found.tempered.means[:, 0] == pytest.approx(peaks, abs=0.002)
    assert found.log_evidence == pytest.approx(np.log(masses.sum()) - chi2 / 2, abs=0.03)


def test_the_prior_is_normalised_over_the_support(tmp_path):
    """The valence C = Cuv + 20 Asea must be positive, which leaves two thirds of the box."""
    card = linear_card(
        tmp_path,
        {"min": 0.0, "max": 0.3},
        others={"Cuv": {"start": 0.5, "min": -6, "max": 3}},
        pdfs={"uv": {"A": "sum_rule", "B": 0.7, "C": "Cuv + 20 * Asea"}},
    )
    posterior = Posterior.from_card(card)
    found = evidence_of(posterior)
    axes = np.linspace(-0.8, 2, 90), np.linspace(0.12, 0.18, 90)
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    integral = logsumexp(-posterior.chi2(grid) / 2) + np.log(np.prod([axis[1] - axis[0] for axis in axes]))
    assert found.allowed_share == pytest.approx(2 / 3, abs=0.02)
    assert found.log_evidence == pytest.approx(integral - np.log(0.3 * 9 * 2 / 3), abs=0.04)


def test_positivity_is_part_of_the_prior(tmp_path, likelihood):
    """A positive sea leaves the prior's part above zero."""
    walls = [{"observables": "ubar", "x": 0.01, "q2": 1.9, "tolerance": 1e-5}]
    found = evidence_of(
        Posterior.from_card(linear_card(tmp_path, {"min": -0.9, "max": 0.3}, positivity=walls))
    )
    _, width, chi2 = likelihood
    assert found.log_evidence == pytest.approx(np.log(np.sqrt(2 * np.pi) * width / 0.3) - chi2 / 2, abs=0.04)


def test_a_prior_that_positivity_all_but_removes(tmp_path, monkeypatch):
    monkeypatch.setattr("mcmcpdf.model.prior.normalised._BLOCKS", (2,))
    walls = [{"observables": "ubar", "x": 0.01, "q2": 1.9}]
    with pytest.raises(InputError, match="Narrow the priors"):
        evidence_of(Posterior.from_card(linear_card(tmp_path, {"min": -1e6, "max": 0.3}, positivity=walls)))


def test_an_error_scale_is_integrated_over(tmp_path, likelihood):
    """Scaling all errors by s divides χ² by s² and the normalised likelihood by s^points."""
    options = {"errors": "fixed", "normalisation": "offset", "error_scales": {"sigma": 0.3}}
    posterior = Posterior.from_card(linear_card(tmp_path, {"min": 0, "max": 1}, likelihood=options))
    (_, width, chi2), points = likelihood, posterior.data.points
    scales = stats.lognorm(0.3).ppf((np.arange(4000) + 0.5) / 4000)
    expected = np.mean(np.sqrt(2 * np.pi) * width * scales ** (1 - points) * np.exp(-chi2 / scales**2 / 2))
    assert evidence_of(posterior).log_evidence == pytest.approx(np.log(expected), abs=0.03)
