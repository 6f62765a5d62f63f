"""Closure tests on the tiny card, from Python."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from mcmcpdf import Fault, InputError, Plan, Posterior, closure
from mcmcpdf.analysis.coverage import rank_fractions, uniformity
from mcmcpdf.fitting.minima import find_fit
from mcmcpdf.output.text.closure import closure_json
from mcmcpdf.studies.closure import calibration, short_chains
from mcmcpdf.studies.closure.calibration import calibration_prior
from mcmcpdf.studies.closure.pseudo_data import pseudo_data
from mcmcpdf.studies.methods.intervals import LEVELS
from tests.model.two_sets import network_card, split_posterior
from tests.run.harness import tiny_card


@pytest.fixture(scope="module")
def posterior(tmp_path_factory):
    return split_posterior(tmp_path_factory.mktemp("two"))


def test_hessian_intervals_cover_unless_a_set_is_at_fault(posterior):
    plan = Plan(120, ["hessian"])
    sound = closure(posterior, plan, posterior.start).score("hessian")
    assert (abs(sound.mean_coverage - LEVELS) < 3 * sound.mean_coverage_error).all()
    assert (abs(sound.bias) < 0.4 * sound.scatter).all()
    faults = [Fault("set0", "errors", 3), Fault("set1", "errors", 3)]
    spoilt = closure(posterior, replace(plan, experiments=40, faults=faults), posterior.start).score(
        "hessian"
    )
    assert spoilt.mean_coverage[0] == pytest.approx(0.26, abs=0.12)  # within a third of a standard deviation


def test_faults_touch_only_their_set(posterior):
    truth, (first, second) = posterior.predictions(posterior.start)[0], posterior.data.slices
    sound = pseudo_data(posterior, truth, np.random.default_rng(0))
    errors = posterior.data.statistical * np.sqrt(truth / posterior.data.values)
    expected = {"scale": 2 * sound, "shift": sound + 2 * errors, "errors": 2 * sound - truth}
    for kind, values in expected.items():
        found = pseudo_data(posterior, truth, np.random.default_rng(0), [Fault("set1", kind, 2)])
        np.testing.assert_allclose(found, np.concatenate([sound[first], values[second]]))


def test_chains_give_the_intervals_of_a_normal_posterior(posterior):
    found = closure(posterior, Plan(3, ["hessian", "posterior"]))
    assert not found.unsound("posterior")
    width = found.score("hessian").width[0]
    for field in ("lower", "upper"):
        gaps = (found.stacked("posterior", field) - found.stacked("hessian", field))[:, 0] / width
        assert np.median(abs(gaps)) < 0.1


def exact_draws(target, fit, count):
    """By importance resampling from a normal distribution that is wider than the posterior."""
    generator = np.random.default_rng(target.card.seed)
    pulls = generator.standard_normal((10 * count, len(fit.values)))
    theta = fit.values + 1.3 * pulls @ np.linalg.cholesky(fit.covariance).T
    weights = softmax(target.log_density(theta) + (pulls**2).sum(axis=1) / 2)
    return theta[generator.choice(len(theta), count, p=weights)]


def test_the_chains_of_calibration_have_the_exact_mean_and_width(posterior, monkeypatch):
    pairs, sampler = [], calibration.short_chains

    def recording(target, fit, *others):
        draws, mixed = sampler(target, fit, *others)
        pairs.append((draws.reshape(-1, 3), exact_draws(target, fit, 2000)))
        return draws, mixed

    monkeypatch.setattr(calibration, "short_chains", recording)
    assert not closure(posterior, Plan(2, ["calibration"])).unsound("calibration")
    assert len(pairs) == 2
    for draws, exact in pairs:
        np.testing.assert_allclose(
            (draws.mean(axis=0) - exact.mean(axis=0)) / exact.std(axis=0), 0, atol=0.15
        )
        np.testing.assert_allclose(draws.std(axis=0), exact.std(axis=0), rtol=0.1)


def test_calibration_passes_exact_draws_and_catches_a_wrong_width_or_a_shift(posterior, monkeypatch):
    """The faults are put into the very draws that were ranked."""
    ranked = []

    def recording(truth, draws, generator):
        ranked.append((truth, draws))
        return rank_fractions(truth, draws, generator)

    monkeypatch.setattr(calibration, "rank_fractions", recording)
    monkeypatch.setattr(
        calibration, "short_chains", lambda target, fit, *_: (exact_draws(target, fit, 64)[:, None], True)
    )
    found = closure(posterior, Plan(100, ["calibration"]))
    assert not found.failures and uniformity(found.ranks)[1] > 0.01
    generator = np.random.default_rng(0)
    for width, shift in ((2, 0), (0.5, 0), (1, 0.5), (1, -0.5)):
        spoilt = [
            (truth, draws.mean(axis=0) + width * (draws - draws.mean(axis=0)) + shift * draws.std(axis=0))
            for truth, draws in ranked
        ]
        assert uniformity(np.array([rank_fractions(*each, generator) for each in spoilt]))[1] < 0.01


def test_the_calibration_prior_completes_the_likelihood(posterior):
    """With it, the density of the fit is that of the pseudo-data times the prior of the truths."""
    from scipy.stats import multivariate_normal

    fit = find_fit(posterior)
    prior = calibration_prior(posterior, fit)
    theta = fit.values + fit.errors * np.random.default_rng(0).normal(size=(10, 3))
    frozen = [posterior.errors.frozen(row) for row in posterior.predictions(theta)]
    exact = [
        multivariate_normal(row, np.diag(each.constant) + each.absolute @ each.absolute.T).logpdf(
            posterior.values
        )
        for row, each in zip(posterior.predictions(theta), frozen, strict=True)
    ]
    missing = exact - posterior.log_density(theta)
    assert np.std(missing - theta @ (prior.tilt / prior.sd**2)) < 0.1 * np.std(missing)


def test_unmixed_chains_are_reported_and_counted(posterior, monkeypatch):
    monkeypatch.setattr(short_chains, "R_HAT_LIMIT", 0.5)
    monkeypatch.setattr(short_chains, "_CHEAP_DRAWS", ((20,),))
    monkeypatch.setattr(short_chains, "_TUNED_DRAWS", (20,))
    figures = closure_json(closure(posterior, Plan(1, ["posterior"])))
    assert figures["methods"]["posterior"]["unsound"] == [0]
    assert figures["methods"]["posterior"]["parameters"]["Bg"]["half_width_68"] > 0
    assert "did not mix" in figures["failures"][0]


def test_a_free_coupling_is_recovered(tmp_path):
    coupling = {"coupling": {"start": 0.118, "min": 0.09, "max": 0.135}}
    free = Posterior.from_card(
        tiny_card(tmp_path, theory={"alpha_s": "coupling"}, parameters=coupling | {"Bg": -0.1})
    )
    found = closure(free, Plan(30, ["hessian", "replicas"], replicas=40), free.start)
    for method in found.methods:
        score = found.score(method, ["coupling"])
        assert abs(score.bias) < 3 * score.bias_error and score.coverage[1] > 0.8


def test_networks_and_other_likelihoods_fit_another_card_s_truth(posterior, tmp_path):
    network = Posterior.from_card(network_card(tmp_path / "network"))
    found = closure(network, Plan(1, replicas=4), posterior.start, posterior)
    assert found.methods == ["replicas"] and "Bg" not in found.truth
    column = found.names.index("ubar(0.01,10)")
    assert found.stacked("replicas", "centre")[0, column] == pytest.approx(
        found.truth["ubar(0.01,10)"], rel=0.5
    )
    robust = split_posterior(tmp_path / "robust", likelihood={"offsets": True, "outliers": True})
    found = closure(robust, Plan(1), posterior.start, posterior)
    assert found.truth["Bg"] == -0.1 and "replicas" not in found.methods and not found.unsound("posterior")


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (Plan(methods=["minuit"]), "unknown method"),
        (Plan(methods=["hessian"], replicas=10), "no effect"),
        (Plan(methods=["hessian"], tolerance=10), "no effect"),
        (Plan(faults=[Fault("set2", "scale", 1.1)]), "no data set"),
        (Plan(quantities=["g(0.1)"]), "not a free parameter"),
        (Plan(methods=["hessian"], quantities=["dv(0.2,10)"]), "depends on no free parameter"),
        (Plan(10**9), "experiments"),
    ],
)
def test_bad_plans_are_refused(posterior, plan, message):
    with pytest.raises(InputError, match=message):
        closure(posterior, plan)
