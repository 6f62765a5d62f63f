"""Figures are those of HOPPET's operator, and of Gbedo and Mangin-Brinet's table (DIS 2017)."""

import csv

import numpy as np
import pytest

from mcmcpdf.card import Card, load_card
from mcmcpdf.data import load_data
from mcmcpdf.fitting.from_card import Posterior
from mcmcpdf.fitting.least_squares import LeastSquares
from mcmcpdf.fitting.local import exact_objective
from mcmcpdf.fitting.minima import find_fit
from mcmcpdf.fitting.replicas import fit_centre, fit_replicas, frozen_errors, replica_data
from mcmcpdf.fitting.starts import leaps
from mcmcpdf.inference.optimise.bfgs import minimise
from mcmcpdf.inference.optimise.minuit import minuit

POOR = {"A": 0.6, "B": 0.3, "C": 2.0, "D": 0.0, "E": 0.0}


def poorly_started(posterior):
    card = posterior.card.model_dump()
    for name in posterior.names:
        card["parameters"][name]["start"] = min(
            POOR[name[0]], posterior.upper[posterior.names.index(name)] - 0.5
        )
    return Posterior.build(Card.model_validate(card), posterior.data)


def test_hera_has_its_minimum_from_good_and_poor_starts(hera, hera_fit):
    assert hera_fit.valid
    assert hera_fit.chi2 == pytest.approx(1226.5, abs=0.7)
    assert find_fit(poorly_started(hera)).chi2 == pytest.approx(hera_fit.chi2, abs=0.01)


def test_the_errors_are_hesses(hera, hera_fit):
    session = minuit(exact_objective(hera), hera_fit.values, hera.lower, hera.upper, hera_fit.errors / 100)
    np.testing.assert_allclose(hera_fit.errors, session.migrad().hesse().errors, rtol=0.02)


def test_a_fit_on_a_bound_has_minos_error_inwards_and_is_not_taken_for_improper(hera):
    card = hera.card.model_dump()
    card["parameters"]["Euv"] = {"start": 9.6, "max": 10.35}
    bounded = Posterior.build(Card.model_validate(card), hera.data)
    fit, column = find_fit(bounded), bounded.names.index("Euv")
    assert fit.valid and fit.values[column] == pytest.approx(10.35)
    session = minuit(exact_objective(bounded), fit.values, bounded.lower, bounded.upper, fit.errors / 100)
    assert fit.errors[column] == pytest.approx(-session.migrad().minos(column).merrors[0].lower, rel=0.05)
    assert not fit.runaway.any() and len(fit.modes) == 1


def test_hera_one_gives_the_published_fit_and_reports_its_second_minimum(shared):
    fit = find_fit(poorly_started(Posterior.from_card(shared / "cards" / "hera1.yaml")))
    assert fit.chi2 == pytest.approx(465.7, abs=0.3)
    assert (np.abs(fit.values[:2] - [-0.0559, 5.9274]) < [0.003, 0.12]).all()
    np.testing.assert_allclose(fit.errors[:2], [0.0288, 0.5078], rtol=0.1)
    assert fit.minima[1].chi2 - fit.chi2 == pytest.approx(12, abs=0.5)


def test_fourteen_parameters_give_the_minimum_that_holds_the_posterior(shared):
    fit = find_fit(poorly_started(Posterior.from_card(shared / "cards" / "hera-14p.yaml")))
    assert fit.chi2 == pytest.approx(1390.8, abs=0.4)
    assert all(minimum.weight < 0.01 for minimum in fit.minima if minimum.chi2 < fit.chi2)


@pytest.mark.parametrize(
    ("card", "table", "chi2"),
    [("hera1", "predictions-hera1-nlo", 465.73), ("hera-14p", "predictions-hera2-14p-nlo", 1390.82)],
)
def test_predictions_in_the_compact_basis_match_hoppet(shared, card, table, chi2):
    posterior = Posterior.from_card(shared / "cards" / f"{card}.yaml")
    with (shared / "reference" / f"{table}.csv").open() as file:
        expected = [float(row["hoppet"]) for row in csv.DictReader(file)]
    np.testing.assert_allclose(posterior.predictions(posterior.start)[0], expected, rtol=1e-4)
    assert posterior.chi2(posterior.start)[0] == pytest.approx(chi2, abs=0.02)


def test_replicas_scatter_about_the_t0_fit_and_reach_minuits_minima(hera, hera_fit):
    blocks = [fit_replicas(hera, hera_fit, block) for block in range(12)]
    theta, centre = np.vstack([block.theta for block in blocks]), fit_centre(hera, hera_fit)
    assert all(block.converged.all() for block in blocks)
    assert np.abs((np.median(theta, axis=0) - centre) / theta.std(axis=0)).max() < 0.3
    widths = np.subtract(*np.quantile(theta, [0.84, 0.16], axis=0)) / 2 / hera_fit.errors
    assert widths.min() > 0.9 and widths.max() < 1.5
    frozen = frozen_errors(hera, hera_fit)
    objective = LeastSquares(hera, frozen, centre).against(*replica_data(hera, frozen, 0))
    for row in range(5):
        session = minuit(objective, centre, hera.lower, hera.upper, hera_fit.errors / 10, row).migrad()
        assert blocks[0].chi2[row] == pytest.approx(session.fval, abs=0.01)


@pytest.fixture(scope="module")
def free_coupling(shared):
    card = load_card(shared / "cards" / "hera-14p.yaml").model_dump()
    card["theory"] |= {"order": "NNLO", "alpha_s": "alpha_s"}
    card["parameters"]["alpha_s"] = {"start": 0.118, "min": 0.09, "max": 0.125}
    card = Card.model_validate(card)
    return Posterior.build(card, load_data(card.data))


def test_a_free_coupling_at_nnlo_gives_xfitters_shipped_result_and_finds_the_far_modes(free_coupling):
    fit = find_fit(free_coupling)
    assert fit.values[-1] == pytest.approx(0.1016, abs=0.0005)
    assert fit.errors[-1] == pytest.approx(0.0017, rel=0.15)
    assert fit.chi2 <= 1552.3
    column = free_coupling.names.index("CDbar")
    assert sum(minimum.weight for minimum in fit.modes if minimum.values[column] > 300) > 0.8


def test_one_leap_reaches_a_mode_forty_times_further_out(free_coupling):
    """From xFitter's shipped minimum. HOPPET gives χ² = 1556.98 at the far one."""
    theirs = [-0.1844, 12.311, 1.0308, -0.3273, 0.6697, 5.1593, 13.366, 0.8641, 4.9586, 9.7491, 16.287]
    starts = leaps(free_coupling, np.array([*theirs, 0.18356, -0.18282, 9.477, 0.10158]))
    column = free_coupling.names.index("CDbar")
    start = starts[starts[:, column].argmax()]
    end = minimise(exact_objective(free_coupling), start[None], free_coupling.lower, free_coupling.upper)
    assert end.values[0, column] == pytest.approx(386, rel=0.03)
    assert end.chi2[0] == pytest.approx(1556.98, abs=0.4)
