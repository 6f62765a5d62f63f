"""Profiling and reweighting."""

import shutil

import numpy as np
import pytest
from scipy.stats import chi2

import mcmcpdf
from mcmcpdf import InputError, LhapdfSet
from mcmcpdf.card.likelihood import LikelihoodSettings
from mcmcpdf.card.published import PublishedCard
from mcmcpdf.data import load_data
from mcmcpdf.output.lhapdf.writer import write_set
from mcmcpdf.studies.export.fit_tables import fit_tables
from mcmcpdf.studies.members import sample_members
from mcmcpdf.studies.published.error_types import MemberErrors
from mcmcpdf.studies.published.prediction import SetPrediction
from mcmcpdf.studies.published.update import update_set
from tests.published.commands import call, f2_table, leading_order_f2, write_card
from tests.published.toy_sets import random_set
from tests.run.harness import HERE, tiny_card

AT = (["g", "uv", "dbar", "c"], np.array([1e-3, 0.03, 0.3]), 50)


def new_data(result, folder, error=0.005):
    truth = leading_order_f2(result.best_fit)[0]
    return f2_table(folder, truth * [1.006, 0.997, 1.002, 1.008, 0.99], error * truth)


def updated(folder, entry, code=0, **pdfs):
    call("run", write_card(folder, data={"sets": [entry]}, pdfs=pdfs), "-o", folder / "run", code=code)
    return mcmcpdf.load(folder / "run")


@pytest.fixture(scope="module")
def profiled(result, own_sets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiled")
    return updated(folder, new_data(result, folder), lhapdf=own_sets / "hessian")


def on_members(tmp_path, members, errors, values, sizes, chains=32, **pdfs):
    """The update for members that have these predictions."""
    data = {"sets": [f2_table(tmp_path, values, sizes)]}
    card = PublishedCard(data=data, pdfs={"lhapdf": "Any", **pdfs}, sampler={"chains": chains})
    prediction = SetPrediction("Any", load_data(card.data), LikelihoodSettings(), members, errors)
    return update_set(card, LhapdfSet(random_set(tmp_path / "Any")), "", prediction, None)


def test_a_linear_problem_has_its_closed_form(tmp_path):
    rng, tolerance = np.random.default_rng(1), 2
    slopes, values = 0.1 * rng.normal(size=(7, 5)), 1 + 0.1 * rng.normal(size=5)
    members = 1 + np.vstack([np.zeros(5), 1.645 * slopes])
    errors = MemberErrors("symmhessian", 7, 1.645)
    update, checks = on_members(tmp_path, members, errors, values, np.full(5, 0.02), tolerance=tolerance)
    gain = slopes @ np.linalg.inv(slopes.T @ slopes + (0.02 * tolerance) ** 2 * np.eye(5))  # Kalman's form
    mean, covariance = gain @ (values - 1), np.eye(7) - gain @ slopes.T
    np.testing.assert_allclose([update.linear_mean, update.best], [mean, mean], atol=1e-6)
    np.testing.assert_allclose(update.linear_covariance, covariance, atol=1e-9)
    whitened = np.linalg.solve(np.linalg.cholesky(covariance), (update.draws.reshape(-1, 7) - mean).T)
    np.testing.assert_allclose(whitened.mean(axis=1), 0, atol=0.04)
    np.testing.assert_allclose(np.cov(whitened), np.eye(7), atol=0.06)
    assert checks.verdict.converged


def test_an_asymmetric_pair_is_sampled_exactly(tmp_path):
    members = np.outer([1, 1.3, 0.85], np.ones(5))
    errors = MemberErrors("hessian", 2, 1.0)
    # The parabola meets the data again at z = -3.9, and the width needs many draws of that light mode.
    update, _ = on_members(tmp_path, members, errors, np.full(5, 1.25), np.full(5, 0.3), chains=1024)
    z = np.linspace(-8, 8, 4001)
    theory = np.polyval(np.polyfit([0, 1, -1], members[:, 0], 2), z)
    weights = np.exp(-(5 * ((1.25 - theory) / 0.3) ** 2 + z**2) / 2)
    mean, sd = np.average(z, weights=weights), np.sqrt(np.cov(z, aweights=weights))
    assert (update.draws.mean(), update.draws.std()) == pytest.approx((mean, sd), abs=0.03)
    assert abs(update.linear_mean[0] - mean) > 0.15


def test_symmetrised_pairs_give_the_linear_result(tmp_path):
    errors = MemberErrors("hessian", 2, 1.0, symmetrised=True)
    update, _ = on_members(
        tmp_path, np.outer([1, 1.3, 0.85], np.ones(5)), errors, np.full(5, 1.25), np.full(5, 0.3)
    )
    assert update.draws.mean() == pytest.approx(update.linear_mean[0], abs=0.03)


@pytest.mark.parametrize("form", ["likelihood", "nnpdf"])
def test_replicas_get_their_weights(tmp_path, form):
    members = 1 + 0.02 * np.random.default_rng(2).normal(size=(1001, 5))
    errors = MemberErrors("replicas", 1000, 1.0)
    update, checks = on_members(tmp_path, members, errors, np.full(5, 1.03), np.full(5, 0.03), weights=form)
    squares = np.sum(((members[1:] - 1.03) / 0.03) ** 2, axis=1)
    expected = np.exp(-squares / 2) if form == "likelihood" else chi2.pdf(squares, 6)
    below_the_smoothed_tail = np.argsort(expected)[:900]
    ratios = (update.weights / expected * expected.sum())[below_the_smoothed_tail]
    np.testing.assert_allclose(ratios, 1, rtol=0.02)
    assert np.ptp(ratios) < 1e-9 and checks.verdict.converged


def test_profiling_our_own_export_agrees_with_the_refit(profiled, tmp_path):
    sets = [{"path": str(HERE / "tiny.csv"), "observable": "F2", "current": "NC"}]
    sets.append(sets[0] | {"path": str(profiled.stored.path.parents[1] / "new.csv")})
    sampler = {"chains": 32, "draws": 300, "block_size": 32}
    call(
        "run",
        tiny_card(tmp_path, data={"sets": sets}, sampler=sampler, replicas={"count": 0}),
        "-o",
        tmp_path / "refit",
    )
    refit, ours = mcmcpdf.load(tmp_path / "refit").xf(*AT), profiled.xf(*AT)
    np.testing.assert_allclose(ours.std(axis=0), refit.std(axis=0), rtol=0.06)
    assert (abs(ours.mean(axis=0) - refit.mean(axis=0)) < 0.1 * refit.std(axis=0)).all()
    assert (ours.std(axis=0) < 0.8 * profiled.spread_before(profiled.before.xf(*AT))).all()


@pytest.mark.parametrize(("kind", "tolerance"), [("compact", 1e-4), ("hessian", 0.02)])
def test_an_exported_profile_has_our_bands_on_the_original_grid(profiled, tmp_path, kind, tolerance):
    call("export", profiled.stored.path, "--name", "New", "-o", tmp_path, "--kind", kind)
    exported, samples = LhapdfSet(tmp_path / "New"), profiled.xf(*AT)
    band = exported.band(*AT)
    sd, rounding = samples.std(axis=0, ddof=1), 1e-7  # The files have eight digits.
    np.testing.assert_allclose((band.upper - band.lower) / 2, sd, tolerance, rounding)
    assert (abs(band.centre - samples.mean(axis=0)) < tolerance * sd + rounding).all()
    assert np.array_equal(exported.members[1].q, profiled.before.members[0].q)
    assert "hessian profiled with 5 points" in exported.info.entries["SetDesc"]


def test_members_with_their_own_coupling_and_thresholds_are_exported(free_theory, tmp_path):
    write_set(fit_tables(sample_members(free_theory)), tmp_path / "Free", "")
    info = tmp_path / "Free/Free.info"
    info.write_text(info.read_text().replace("ErrorType: replicas", "ErrorType: symmhessian+$mc"))
    values = leading_order_f2(LhapdfSet(tmp_path / "Free"))[0]
    run = updated(tmp_path, f2_table(tmp_path, values, 0.03 * values), lhapdf="Free")
    call("export", tmp_path / "run", "--name", "New", "-o", tmp_path)
    new = LhapdfSet(tmp_path / "New")
    for quantity in (lambda pdfs: pdfs.alpha_s(50), lambda pdfs: pdfs.xf("c", 0.01, 50)):
        ours, theirs, old = quantity(run), quantity(new), quantity(run.before)
        assert np.linalg.norm(theirs[1:-1] - theirs[0]) == pytest.approx(ours.std(), rel=2e-3)
        assert theirs[-1] - theirs[0] == pytest.approx(old[-1] - old[0], rel=2e-3)


def test_summary_report_and_the_commands_for_fits(profiled, tmp_path):
    folder = profiled.stored.path.parent
    found = call("summary", folder, "--json")
    assert found["chi2"] < found["before"]["chi2_with_pdf_errors"] < found["before"]["chi2"]
    assert found["parameters"]["z1"]["mean"] == pytest.approx(found["linear"]["z1"]["mean"], abs=0.1)
    call("report", folder, "-o", tmp_path / "page.html")
    assert "hessian, before" in (tmp_path / "page_figures/pdfs.csv").read_text()
    with pytest.raises(InputError, match="profiled or reweighted"):
        call("compare", folder)


def test_few_replicas_fail_the_checks_and_changed_files_are_noticed(result, own_sets, tmp_path):
    copy = shutil.copytree(own_sets / "posterior", tmp_path / "posterior")
    reweighted = updated(tmp_path, new_data(result, tmp_path, 0.02), code=3, lhapdf=copy)
    assert "effective" in reweighted.verdict.messages[0]
    with pytest.raises(InputError, match="--force"):
        call("export", tmp_path / "run", "--name", "New", "-o", tmp_path)
    call("export", tmp_path / "run", "--name", "New", "-o", tmp_path, "--force")
    np.testing.assert_allclose(LhapdfSet(tmp_path / "New").xf(*AT)[1:], reweighted.xf(*AT), rtol=1e-6)
    shutil.copy(copy / "posterior_0001.dat", copy / "posterior_0002.dat")
    with pytest.raises(InputError, match="not the files"):
        mcmcpdf.load(tmp_path / "run").xf(*AT)
    with pytest.raises(InputError, match="different job"):
        call("run", tmp_path / "card.yaml", "-o", tmp_path / "run")
