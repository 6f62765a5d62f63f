import numpy as np
import pytest

from mcmcpdf.fitting.minima import Fit, Minimum
from mcmcpdf.run.collector import check_chains, with_basis_error
from mcmcpdf.run.rounds import FIRST_DRAWS, next_draws, stalled
from mcmcpdf.store.chains import ChainTable, save_piece


def table_of(folder, values, log_density):
    flags = np.ones(values.shape, bool)
    stats = {"lp": log_density, "chi2": -2 * log_density, "accepted": flags, "diverging": ~flags}
    columns = {"posterior/a": values} | {f"sample_stats/{name}": each for name, each in stats.items()}
    chains, draws = values.shape
    return ChainTable(
        ("a",), (save_piece(folder, range(chains), range(draws), columns),), range(chains), draws
    )


def fit_with(*centres):
    return Fit(tuple(Minimum(np.array([each]), 0.0, np.eye(1), 0.5, True) for each in centres))


@pytest.fixture
def noise():
    return np.random.default_rng(1).standard_normal((8, 500))


def test_a_stuck_chain_fails_and_is_not_dropped(tmp_path, noise):
    noise[3] = 0.1
    checks = check_chains(table_of(tmp_path, noise, -(noise**2) / 2), fit_with(0), None, map)
    assert not checks.verdict.converged
    assert (checks.estimates["a"].chains, checks.estimates["a"].stuck) == (8, (3,))


def test_chains_thermalise_in_their_own_mode(tmp_path, noise):
    second = (np.arange(8) < 2)[:, None]
    table = table_of(tmp_path, noise + 20 * second, -(noise**2) / 2 - 5 * second)
    for centres, never in (((0,), True), ((0, 20), False)):
        verdict = check_chains(table, fit_with(*centres), None, map).verdict
        assert any("never reached" in message for message in verdict.messages) == never


def test_a_poor_basis_fails_an_otherwise_converged_run(tmp_path, noise):
    checks = check_chains(table_of(tmp_path, noise, -(noise**2) / 2), fit_with(0), None, map)
    assert with_basis_error(checks, 0.01).verdict.converged
    for error in (0.2, np.nan):
        verdict = with_basis_error(checks, error).verdict
        assert (verdict.converged, verdict.failed) == (False, ("chi2",))
        assert not any(message.startswith("Converged") for message in verdict.messages)


def last_round(needed):
    history, draws = [], FIRST_DRAWS
    while draws < needed(draws):
        history.append((draws, needed(draws)))
        if stalled(history):
            break
        draws = next_draws(*history[-1])
    return draws


def test_slow_chains_get_their_draws_and_wandering_ones_are_given_up():
    assert last_round(lambda draws: 500_000) == 500_000
    assert last_round(lambda draws: 150 * draws) == 3200
    assert last_round(lambda draws: 2 * draws) == 3200
