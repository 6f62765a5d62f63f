import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from mcmcpdf.inference.optimise.bfgs import minimise
from mcmcpdf.inference.optimise.minuit import minuit

FREE = np.full(4, np.inf)


def test_every_start_finds_a_minimum_of_rosenbrocks_valley():
    starts = np.random.default_rng(0).uniform(0, 3, (40, 4))
    descent = minimise(lambda x, rows: (optimize.rosen(x.T), optimize.rosen_der(x.T).T), starts, -FREE, FREE)
    assert descent.converged.all()
    assert np.mean(descent.chi2 < 1e-4) > 0.9


@given(st.integers(0, 2**32))
def test_bounded_least_squares_agree_with_scipy_and_minuit(seed):
    generator = np.random.default_rng(seed)
    design, data = generator.standard_normal((12, 4)) * [1, 10, 0.1, 1], generator.standard_normal((3, 12))
    lower, upper = np.array([0, -np.inf, -1, -np.inf]), np.array([np.inf, 0, 1, np.inf])

    def objective(x, rows):
        residuals = x @ design.T - data[rows]
        return np.vecdot(residuals, residuals), 2 * residuals @ design

    start = np.array([0.5, -0.5, 0.0, 0.0])
    descent = minimise(objective, np.tile(start, (3, 1)), lower, upper)
    expected = [2 * optimize.lsq_linear(design, row, (lower, upper), method="bvls").cost for row in data]
    assert descent.converged.all()
    np.testing.assert_allclose(descent.chi2, expected, atol=1e-3)
    assert minuit(objective, start, lower, upper, np.full(4, 0.1), row=2).migrad().fval > expected[2] - 1e-6


def test_a_slope_without_end_and_a_forbidden_start_do_not_converge():
    def objective(x, rows):
        return np.where(rows == 0, -x.sum(axis=1), np.inf), -np.ones_like(x)

    assert not minimise(objective, np.zeros((2, 4)), -FREE, FREE, restarts=3).converged.any()
