import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mcmcpdf.inference.optimise.lbfgs import train


@given(seed=st.integers(0, 2**32))
def test_each_row_reaches_its_own_least_squares_solution(seed):
    generator = np.random.default_rng(seed)
    design, targets = (
        generator.standard_normal((30, 8)) * np.geomspace(1, 100, 8),
        generator.standard_normal((4, 30)),
    )

    def objective(points, rows):
        residuals = points @ design.T - targets[rows]
        return (residuals**2).sum(axis=1), 2 * residuals @ design, (residuals**2).sum(axis=1)

    expected = np.linalg.lstsq(design, targets.T)[0].T
    np.testing.assert_allclose(train(objective, np.zeros((4, 8)), 100, 500).values, expected, atol=1e-5)


def test_training_returns_the_best_validation_point_and_stops():
    calls = []

    def objective(points, rows):
        calls.append(rows)
        return ((points - 30) ** 2).sum(axis=1), 2 * (points - 30), (points[:, 0] - 5.0 * (rows + 1)) ** 2

    trained = train(objective, np.zeros((2, 1)), patience=3, max_steps=1000)
    np.testing.assert_allclose(trained.values[:, 0], [5, 10], atol=0.5)
    assert len(calls) == trained.steps.max() + 4
