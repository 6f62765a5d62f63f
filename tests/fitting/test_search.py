"""The search and its descents on small cards, also with as many parameters as a Gaussian process has."""

import numpy as np
import pytest
import yaml
from scipy import optimize

from mcmcpdf import Posterior
from mcmcpdf.fitting import minima
from mcmcpdf.fitting.least_squares import LeastSquares
from mcmcpdf.fitting.local import Descender
from mcmcpdf.fitting.minima import find_fit, local_fit
from mcmcpdf.fitting.replicas import all_replicas, frozen_errors, replica_data
from tests.model.linear import linear_card, normal, parabola
from tests.run.harness import tiny_card

MIRRORED = {
    flavour: {"A": f"Asea * Asea * {share}", "B": -0.1, "C": 6.0}
    for flavour, share in (("ubar", 1), ("dbar", 1), ("s", 0.5))
}


def scipy_minimum(objective, start):
    found = optimize.minimize(
        lambda x: [each[0] for each in objective(x[None])], start, jac=True, method="BFGS"
    )
    return found.fun


@pytest.fixture(scope="module")
def flexible(tmp_path_factory):
    path = tiny_card(tmp_path_factory.mktemp("flexible"))
    card = yaml.safe_load(path.read_text()) | {
        "pdfs": {"gaussian_process": {"functions": 5}},
        "parameters": {},
    }
    path.write_text(yaml.safe_dump(card))
    posterior, told, rounds = Posterior.from_card(path), [], []

    def counting(function, tasks):
        rounds.append(len(tasks))
        return map(function, tasks)

    fit = find_fit(posterior, counting, lambda chi2, tasks: told.append((chi2, sum(rounds), tasks)))
    return posterior, fit, told, sum(rounds)


def test_many_parameters_reach_scipys_minimum(flexible):
    posterior, fit, *_ = flexible
    assert len(posterior.names) > 50 and fit.valid
    lowest = posterior.objective(fit.values)[0][0]
    assert scipy_minimum(posterior.objective, fit.values) == pytest.approx(lowest, abs=1e-3)
    assert scipy_minimum(posterior.objective, posterior.start) > lowest - 1e-3


def test_progress_never_promises_too_few_tasks_and_ends_at_the_best_chi2(flexible):
    _, fit, told, total = flexible
    promised = [done + remaining for _, done, remaining in told]
    assert promised == sorted(promised, reverse=True) and promised[-1] == total
    assert told[-1][0] == pytest.approx(fit.chi2, abs=0.05)


def test_replicas_of_many_parameters_are_minima_whatever_the_size_of_the_tasks(flexible):
    posterior, fit, *_ = flexible
    replicas, whole = (all_replicas(posterior, fit, 4, size) for size in (2, 4))
    assert replicas.converged.all()
    np.testing.assert_allclose(replicas.chi2, whole.chi2, atol=1e-3)
    frozen = frozen_errors(posterior, fit)
    objective = LeastSquares(posterior, frozen, fit.values).against(*replica_data(posterior, frozen, 0))
    lowest = scipy_minimum(lambda theta: objective(theta, np.array([3])), replicas.theta[3])
    assert replicas.chi2[3] == pytest.approx(lowest, abs=1e-3)


def test_the_expansion_has_the_value_and_slope_of_a_nonlinear_chi2(free_coupling):
    posterior, rows = free_coupling.posterior, np.zeros(1, dtype=int)
    descender = Descender(posterior, posterior.start)
    whole = descender.problem.against(posterior.values[None])(posterior.start[None], rows)
    for found, expected in zip(descender.expansion(posterior.start[None], rows), whole, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_a_held_parameter_gives_a_point_of_the_profile(hera, hera_fit):
    held = np.eye(len(hera.names), dtype=bool)[:3]
    found = Descender(hera, hera_fit.values).descend(hera_fit.values + 0.2 * held * hera_fit.errors, held)
    assert found.converged.all()
    np.testing.assert_array_equal(found.values[held], (hera_fit.values + 0.2 * hera_fit.errors)[:3])
    np.testing.assert_allclose(found.chi2 - hera_fit.chi2, 0.2**2, rtol=0.05)


def test_a_local_fit_stays_in_its_minimum_where_the_search_finds_a_better(tmp_path):
    posterior = Posterior.from_card(linear_card(tmp_path, normal(-0.5, 0.5) | {"start": 0.3}, pdfs=MIRRORED))
    local, searched = local_fit(posterior), find_fit(posterior)
    assert len(local.minima) == 1 and local.values[0] > 0 > searched.values[0]
    assert searched.minima[1].values == pytest.approx(local.values, abs=1e-5)


def test_t0_is_that_of_the_fit_and_takes_one_search(tmp_path, monkeypatch):
    """The start leads to a sea that cannot reach the data's, since the bound stops it."""
    searches, search = [], minima.search
    monkeypatch.setattr(minima, "search", lambda *arguments: searches.append(1) or search(*arguments))
    amplitude = {"start": 0.3, "min": -1, "max": 0.37}
    posterior = Posterior.from_card(
        linear_card(tmp_path, amplitude, pdfs=MIRRORED, likelihood={"normalisation": "t0"})
    )
    fit = find_fit(posterior)
    assert fit.values[0] < 0 and len(searches) == 1
    np.testing.assert_allclose(posterior.state.t0, posterior.predictions(fit.values)[0], rtol=2e-4)


def test_no_error_is_wider_than_the_range_of_its_parameter(tmp_path):
    sea = {"A": "Asea + Weak / 1e6", "B": -0.1, "C": 6.0}
    card = linear_card(tmp_path, {}, others={"Weak": {"start": 0.5, "min": 0, "max": 1}}, pdfs={"ubar": sea})
    posterior = Posterior.from_card(card)
    errors = dict(zip(posterior.names, find_fit(posterior).errors, strict=True))
    assert errors["Weak"] == pytest.approx(12**-0.5, rel=1e-3)
    assert errors["Asea"] == pytest.approx(parabola(posterior)[1], rel=1e-3)


@pytest.mark.parametrize("amplitude", [0.15, 1e9])
def test_a_start_that_leads_nowhere_still_gives_the_fit(tmp_path, amplitude):
    """From Cuv = 300 the valence quarks only shrink further."""
    card = tiny_card(tmp_path, parameters={"Cuv": {"start": 300}, "Asea": {"start": amplitude}})
    fit = find_fit(Posterior.from_card(card))
    assert fit.valid and fit.chi2 == pytest.approx(7.25, abs=0.01)
