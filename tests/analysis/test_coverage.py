import numpy as np
import pytest

from mcmcpdf.analysis import replica_accuracy
from mcmcpdf.analysis.coverage import rank_fractions, score, uniformity


def test_score_of_biased_normal_intervals():
    centre = np.random.default_rng(0).normal([0, 1], 1, (4000, 2))
    widths = np.array([[1], [1.96]])
    found = score(np.zeros(2), centre, centre[:, None] - widths, centre[:, None] + widths)
    assert (abs(found.coverage - [[0.6827, 0.4772], [0.95, 0.8299]]) < 3 * found.coverage_error).all()
    assert (abs(found.bias - [0, 1]) < 3 * found.bias_error).all()
    np.testing.assert_allclose(found.width, np.tile(widths, 2))


def test_a_failed_experiment_counts_as_a_miss():
    centre = np.array([[0.0], [0.1], [np.nan], [0.2]])
    found = score(np.zeros(1), centre, centre[:, None] - 1, centre[:, None] + 1)
    assert (found.coverage.item(), found.bias.item()) == pytest.approx((0.75, 0.1))


@pytest.mark.parametrize(("shift", "width", "uniform"), [(0, 1, True), (0.3, 1, False), (0, 0.6, False)])
def test_ranks_expose_a_wrong_sampler(shift, width, uniform):
    """The last quantity is a constant, whose ties must not count against the sampler."""
    generator, varies = np.random.default_rng(2), np.array([1, 1, 0])
    fractions = [
        rank_fractions(
            generator.normal(size=3) * varies, generator.normal(shift, width, (15, 3)) * varies, generator
        )
        for _ in range(600)
    ]
    assert (uniformity(np.array(fractions))[1] > 0.01) == uniform


def test_replicas_reach_the_expected_accuracy():
    generator = np.random.default_rng(0)
    root = np.hstack([np.eye(80), 0.15 * generator.normal(size=(80, 40))])
    covariance, values = root @ root.T, np.arange(80.0)
    needed = replica_accuracy.replicas_needed(0.05, covariance)
    assert needed[:2].tolist() == [400, 200]
    for aspect, count in enumerate(needed):
        trials = generator.multivariate_normal(values, covariance, (10, count))
        found = [replica_accuracy.measured_accuracy(each, values, covariance)[aspect] for each in trials]
        assert np.mean(found) == pytest.approx(0.05, rel=0.1)
