import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

from mcmcpdf import InputError
from mcmcpdf.card import load_card
from mcmcpdf.fitting.minima import find_fit
from tests.model.two_sets import assert_gradient, sample, split_card, split_posterior

BOTH = {"offsets": True, "error_scales": True}
FROZEN = {"errors": "fixed", "normalisation": "t0"}


@pytest.fixture(scope="module", params=[{"offsets": True}, {"error_scales": True}, BOTH | {"outliers": True}])
def posterior(request, tmp_path_factory):
    return split_posterior(tmp_path_factory.mktemp("card"), likelihood=request.param)


def covariance(posterior):
    frozen = posterior.errors.frozen(posterior.state.t0)
    return np.diag(frozen.constant) + frozen.absolute @ frozen.absolute.T


@given(seed=st.integers(0, 2**32))
def test_the_gradient_and_the_parts_belong_to_the_density(posterior, seed):
    step, direction = np.random.default_rng(seed).standard_normal((2, len(posterior.names)))
    theta = posterior.start + step.clip(-3, 3) * np.where(np.arange(len(step)) < 3, 0.02, 0.2)
    assert_gradient(posterior, theta, direction)
    parts = posterior.chi2_parts(theta)
    assert (parts.pulls**2).sum() + (parts.shifts**2).sum() + parts.logarithms.sum() == pytest.approx(
        posterior.chi2(theta)[0]
    )


def test_offsets_and_scales_give_a_normalised_gaussian(tmp_path):
    posterior = split_posterior(tmp_path, likelihood=BOTH | FROZEN)
    assert posterior.names[3:] == ["offset_1", "offset_2", "scale_1", "scale_2"]
    theta = np.array([posterior.start, [-0.08, 3.4, 0.16, 1.5, -0.7, 1.8, 0.6]])
    offsets = np.repeat(
        posterior.set_parameters.widths * theta[:, 3:5] * np.exp(theta[:, 3:5] ** 2 / 2), 12, 1
    )
    expected = [
        stats.multivariate_normal(mean, covariance(posterior) * np.outer(scale, scale)).logpdf(
            posterior.values
        )
        for mean, scale in zip(
            posterior.predictions(theta) * (1 + offsets), np.repeat(theta[:, 5:], 12, 1), strict=True
        )
    ]
    assert np.diff(posterior.chi2(theta)) == pytest.approx(-2 * np.diff(expected))


def test_outliers_follow_students_t_with_the_gaussians_normalisation(tmp_path):
    posterior = split_posterior(tmp_path, likelihood={"outliers": {"degrees_of_freedom": 3}} | FROZEN)
    errors = posterior.data.statistical
    pulls = (posterior.values - posterior.predictions(posterior.start)[0]) / errors
    whitened = np.linalg.solve(linalg.sqrtm(covariance(posterior) / np.outer(errors, errors)), pulls)
    expected = -2 * (stats.t(3).logpdf(whitened) - stats.norm.logpdf(0)).sum()
    assert posterior.chi2(posterior.start)[0] == pytest.approx(expected)


def test_an_outlier_loses_its_pull(tmp_path):
    moves = []
    for likelihood in ({}, {"outliers": True}):
        posterior = split_posterior(tmp_path, likelihood=likelihood)
        fit, values = find_fit(posterior), posterior.values.copy()
        values[0] += 30 * posterior.data.statistical[0]
        moves.append(
            np.abs((find_fit(posterior.changed(values=values)).values - fit.values) / fit.errors).max()
        )
    assert moves[0] > 3 and moves[1] < moves[0] / 10


def test_chains_recover_an_offset_with_the_cheap_force(tmp_path):
    posterior = split_posterior(tmp_path, (1, 1, 1.12), likelihood=BOTH, sampler={"block_size": 32})
    hmc, theta = sample(posterior)
    offsets = posterior.set_parameters.offsets(theta)
    assert hmc.surrogate is not None
    assert np.median(offsets[:, 2] - offsets[:, :2].mean(axis=1)) == pytest.approx(0.12, abs=0.025)
    surrogate, some = hmc.surrogate.bind(posterior), theta[::20]
    step = 0.1 * theta.std(axis=0)
    slope = (surrogate.log_density(some + step / 2) - surrogate.log_density(some - step / 2)).mean()
    assert (surrogate.gradient(some) @ step).mean() == pytest.approx(slope, abs=0.01)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"likelihood": {"offsets": True}, "replicas": {"count": 5}}, "replicas.count: replicas are drawn"),
        ({"likelihood": {"offsets": True}, "parameters": {"offset_2": 1}}, "the likelihood adds"),
        ({"likelihood": {"outliers": "maybe"}}, "likelihood.outliers: should be true, false"),
        ({"likelihood": {"error_scales": {"sgima": 1}}}, "nearest valid one is 'sigma'"),
    ],
)
def test_refusals(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_card(split_card(tmp_path, **changes))


def test_replicas_are_off_unless_asked_for(tmp_path):
    path = split_card(tmp_path, likelihood={"offsets": True, "outliers": False})
    path.write_text(path.read_text().replace("replicas:\n  count: 0\n", ""))
    card = load_card(path)
    assert card.replicas.count == 0 and card.likelihood.outliers is None
    assert card.model_validate_json(card.model_dump_json()) == card
