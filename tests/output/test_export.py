import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import beta, betainc

import mcmcpdf
from mcmcpdf import InputError, LhapdfSet, theory
from mcmcpdf.output.lhapdf.export import export_set
from mcmcpdf.output.lhapdf.files import scientific_rows
from mcmcpdf.output.lhapdf.writer import write_set
from mcmcpdf.output.text.summary import summary_text
from mcmcpdf.studies.export.evolved import evolved
from mcmcpdf.studies.export.fit_tables import fit_tables
from mcmcpdf.studies.export.knots import x_knots
from mcmcpdf.studies.export.sum_rules import SumRules
from mcmcpdf.studies.goodness import goodness_of_run
from mcmcpdf.studies.members import hessian_members, sample_members, uncertainty
from tests.run.harness import messages, run

FLAVOURS, X = ["g", "uv", "dbar", "c"], np.array([2e-5, 3e-3, 0.17, 0.45])


@pytest.fixture(scope="module")
def sets(result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    for kind, count in {"posterior": 6, "replicas": 4, "hessian": None, "compact": None}.items():
        export_set(result, folder, kind, kind, count)
    return folder


@given(
    arrays(float, (3, 4), elements=st.floats(-1e89, 1e89) | st.sampled_from([9.99999996, 0.99999999, 1e-7]))
)
def test_numbers_keep_eight_digits(table):
    lines = scientific_rows(table).decode().splitlines()
    np.testing.assert_allclose(np.loadtxt(lines), table, rtol=6e-8, atol=1e-89)


@pytest.mark.parametrize("kind", ["posterior", "replicas"])
def test_sample_sets_hold_the_samples_and_their_mean(result, sets, kind):
    values = LhapdfSet(sets / kind).xf(FLAVOURS, X, 50)
    source = result if kind == "posterior" else result.replicas
    np.testing.assert_allclose(values[1:], source.thinned(len(values) - 1).xf(FLAVOURS, X, 50), rtol=1e-4)
    np.testing.assert_allclose(values[0], values[1:].mean(axis=0), rtol=1e-6, atol=2e-7)  # eight digits


@pytest.mark.parametrize(("kind", "tolerance"), [("compact", 0.01), ("hessian", 0.08)])
def test_eigenvector_sets_give_the_posteriors_width(result, sets, kind, tolerance):
    band = LhapdfSet(sets / kind).band(FLAVOURS, X, 50)
    np.testing.assert_allclose(
        (band.upper - band.lower) / 2, result.xf(FLAVOURS, X, 50).std(axis=0), rtol=tolerance
    )


def test_members_are_evolved_with_their_own_coupling(free_coupling, with_theory, tmp_path):
    write_set(fit_tables(sample_members(free_coupling)), tmp_path / "Set", "")
    x = np.append(X, 2e-7)
    for theta, values in zip(
        free_coupling.theta, LhapdfSet(tmp_path / "Set").xf(FLAVOURS[::2], x, 9e7)[1:], strict=True
    ):
        fixed = mcmcpdf.Ensemble(with_theory(1, alpha_s=theta[3]).posterior, theta[:3])
        np.testing.assert_allclose(values, fixed.xf(FLAVOURS[::2], x, 9e7)[0], rtol=1e-4)


def test_hessian_members_lie_at_one_unit_of_chi2(result):
    theta = hessian_members(result.posterior, result.fit).ensemble.theta
    rises = result.posterior.chi2(theta[1:]) - result.fit.chi2
    np.testing.assert_allclose(rises.reshape(-1, 2).mean(axis=1), 1, atol=0.05)


def test_a_hessian_step_over_a_bound_follows_the_tangent(result):
    parameters = result.card.parameters
    bounded = {"Cuv": parameters["Cuv"].model_copy(update={"max": result.fit.values[1] + 1e-3, "start": 1})}
    card = result.card.model_copy(update={"parameters": parameters | bounded})
    widths = []
    for posterior in (result.posterior, mcmcpdf.Posterior(card, result.stored.data, result.stored.state)):
        members = hessian_members(posterior, result.fit)
        assert np.isfinite(posterior.log_density(members.ensemble.theta)).all()
        band = uncertainty(members.weights @ members.ensemble.xf("uv", X, 50), "hessian")
        widths.append(band.upper - band.lower)
    np.testing.assert_allclose(*widths, rtol=0.03)


def test_a_fit_without_a_covariance_has_no_hessian_set(result):
    broken = replace(result.fit, minima=(replace(result.fit.minima[0], valid=False),))
    with pytest.raises(InputError, match="covariance"):
        hessian_members(result.posterior, broken)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("hessian", {}, "exists"),
        ("../up", {}, "cannot name"),
        ("a: b", {}, "cannot name"),
        ("new", {"count": 9000}, "independent members"),
        ("new", {"count": 10_000}, "at most"),
        ("new", {"count": 1}, "at least 2"),
        ("new", {"kind": "replicas", "count": 301}, "only 300"),
        ("new", {"kind": "hessian", "count": 5}, "two members"),
        ("new", {"kind": "compact", "count": 500}, "directions"),
    ],
)
def test_impossible_sets_are_refused(result, sets, name, options, cause):
    with pytest.raises(InputError, match=cause):
        export_set(result, sets, name, **options)
    assert len(list(sets.iterdir())) == 4


def test_an_unconverged_run_is_exported_only_by_force(unconverged, tmp_path):
    command = ("export", unconverged, "--name", "no", "-o", tmp_path, "--members", 2)
    refused = run(*command)
    assert (refused.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "--force" in messages(refused)[0]
    assert run(*command, "--force").returncode == 0
    assert "failed" in yaml.safe_load((tmp_path / "no/no.info").read_text())["SetDesc"]
    with pytest.raises(InputError, match="no replicas"):
        export_set(mcmcpdf.load(unconverged), tmp_path, "other", "replicas", force=True)


def test_many_masses_are_interpolated_between_a_few_evolutions(free_theory, monkeypatch):
    card, x = free_theory.card, x_knots()
    settings = np.random.default_rng(1).uniform([0.117, 1.4], [0.119, 1.6], (40, 2))
    inputs = np.repeat(free_theory.posterior.node_values(free_theory.theta[0], theory.input_nodes(x)), 40, 0)
    evolve, calls = theory.evolve, []
    monkeypatch.setattr(theory, "evolve", lambda *arguments: calls.append(1) or evolve(*arguments))
    members = dict(evolved(card, inputs, settings))
    assert 1 < len(calls) < len(settings)
    row = settings[:, 1].argmin()
    assert members[row][0].q[-1] == members[row][1].q[0] == pytest.approx(settings[row, 1], rel=1e-14)
    for active, grid in enumerate(members[row], 3):
        exact = evolve(
            card, inputs[:1], settings[row], grid.flavours, x, grid.q**2, np.full(len(grid.q), active)
        )
        exact = exact[0].transpose(2, 0, 1)[x < 0.7]
        assert (abs(grid.values[x < 0.7] - exact) <= 1e-4 * abs(exact).max(axis=1, keepdims=True)).all()


def test_replicas_of_which_many_failed_are_not_trusted(folder, tmp_path):
    with h5py.File(shutil.copy(folder / "result.h5", tmp_path), "r+") as file:
        file["replica_stats/converged"][:30] = 0
    result = mcmcpdf.load(tmp_path)
    with pytest.raises(InputError, match="so many replica fits failed"):
        export_set(result, tmp_path, "Set", "replicas")
    assert "may be too narrow" in summary_text(result.stored)
    comparison = mcmcpdf.Comparison(result)
    found = comparison.intervals_of(comparison.quantities, ["posterior", "replicas"])
    assert found["posterior"].sound and not found["replicas"].sound


def test_sum_rules_are_measured_and_no_set_breaks_one(result, tmp_path):
    """The gluon A x^B (1-x)^6 has the share I(1e-7; B + 1, 7) of its momentum below the grid."""
    theta = np.repeat(result.fit.values[None], 2, axis=0)
    theta[:, 0] = -0.1, -0.65
    ensemble = mcmcpdf.Ensemble(result.posterior, theta)
    found = write_set(fit_tables(sample_members(ensemble)), tmp_path / "Kept", "").sums
    gluon = ensemble.xf("g", 0.5, 1.9) / 0.5 ** (theta[:, 0] + 6) * beta(theta[:, 0] + 1, 7)
    lost = gluon * betainc(theta[:, 0] + 1, 7, 1e-7)
    np.testing.assert_allclose(found["momentum"][1:], 1 - lost, atol=3e-5)
    np.testing.assert_allclose([found["u"] - 2, found["d"] - 1, found["s"]], 0, atol=2e-4)
    theta[1, 0] = -0.85
    with pytest.raises(InputError, match="members miss the momentum sum rule"):
        write_set(fit_tables(sample_members(ensemble)), tmp_path / "Broken", "")
    assert [path.name for path in tmp_path.iterdir()] == ["Kept"]


def test_only_a_tail_of_members_may_miss_a_number_sum():
    tail, centre = (np.r_[first, np.full(19, 2.0), 1.9] for first in (2.0, 1.9))
    found = SumRules({"u": tail, "momentum": tail / 2, "d": centre / 2}, 1e-7)
    assert [found.is_broken(rule) for rule in found.sums] == [False, True, True]


def test_the_verdict_travels_with_the_set(result, tmp_path, monkeypatch):
    assert "The fit is good" in str(export_set(result, tmp_path, "Good", count=2))
    poor = replace(goodness_of_run(result.stored), p_value=1e-5)
    monkeypatch.setattr("mcmcpdf.output.lhapdf.export.goodness_of_run", lambda _: poor)
    printed = str(export_set(result, tmp_path, "Poor", count=2))
    for text in (printed, LhapdfSet(tmp_path / "Poor").info.entries["SetDesc"]):
        assert "WARNING: The fit is too poor" in text and "passed its convergence checks" in text
