"""`run` from end to end: ranks, extending, refusals and open-ended runs."""

import json

import numpy as np
import pytest

from mcmcpdf.model.posterior import Posterior
from mcmcpdf.store import open_result
from tests.run.harness import HERE, differences, messages, pieces_of, run, tiny_card

TINY = HERE / "tiny.yaml"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.mpi
@pytest.mark.parametrize("ranks", [2, 3, 5])
def test_any_number_of_ranks_writes_the_serial_result(reference, tmp_path, ranks):
    job = run("run", TINY, "-o", tmp_path, ranks=ranks)
    assert job.returncode == 0, job.stderr
    assert job.stdout.count("Converged") == 1
    assert ("sampler.block_size: 5" in job.stderr) == (ranks == 5)
    assert differences(reference, tmp_path) == []


def test_the_result_restores_the_posterior_of_its_draws(reference):
    with open_result(reference) as result:
        posterior = Posterior(result.card, result.data, result.state)
        theta = result.theta(uncut=True)
        assert theta.shape == (20, 230, 3)
        np.testing.assert_allclose(
            posterior.chi2(theta.reshape(-1, 3)), result.stat("chi2", uncut=True).ravel(), atol=1e-3
        )
        moved = (np.diff(theta, axis=1) != 0).any(axis=-1)
        np.testing.assert_array_equal(moved, result.stat("accepted", uncut=True)[:, 1:])
        assert result.estimates["Bg"].mean == pytest.approx(result.samples("Bg").mean(), rel=1e-12)
        assert result.replicas.theta.shape == (300, 3)
        assert result.basis_error < 0.05


def test_raising_the_targets_gives_what_a_fresh_run_does(reference, tmp_path):
    small = tiny_card(tmp_path, sampler={"chains": 10, "draws": 70}, replicas={"count": 10})
    assert run("run", small, "-o", tmp_path / "out").returncode in (0, 3)
    earlier = {path: path.stat().st_mtime_ns for path in pieces_of(tmp_path / "out")}
    assert run("run", TINY, "-o", tmp_path / "out").returncode == 0
    assert differences(reference, tmp_path / "out") == []
    assert {path: path.stat().st_mtime_ns for path in earlier} == earlier


def test_a_finished_run_is_left_alone_wherever_its_card_now_lies(finished, tmp_path):
    before = contents(finished)
    job = run("run", tiny_card(tmp_path / "moved"), "-o", finished)
    assert (job.returncode, job.stderr) == (0, "")
    assert "Converged" in job.stdout
    assert contents(finished) == before


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"seed": 2, "theory": {"alpha_s": 0.12}}, "0.12; seed was 1 and is now 2"),
        ({"data": {"cuts": {"q2_min": 20}}}, "data.cuts.q2_min"),
        ({"sampler": {"draws": 100}}, "sampler.draws was 230 and can only be raised"),
        ({}, "data set tiny changed"),
    ],
)
def test_any_other_change_is_refused_by_name(finished, tmp_path, changes, named):
    card, before = tiny_card(tmp_path, **changes), contents(finished)
    if not changes:
        with (tmp_path / "tiny.csv").open("a") as table:
            table.write("0.4,50,0.15,0.01,0.001\n")
    job = run("run", card, "-o", finished)
    assert job.returncode == 2
    assert named in job.stderr
    assert contents(finished) == before


def test_overwrite_replaces_the_run_alone_and_only_for_a_sound_card(finished, tmp_path):
    (finished / "notes.txt").write_text("mine")
    before = contents(finished)
    unsound = tiny_card(tmp_path, theory={"q0_squared": 1.9, "alpha_s": 0.9})
    assert run("run", unsound, "-o", finished, "--overwrite").returncode == 2
    assert contents(finished) == before
    card = tiny_card(tmp_path, sampler={"chains": 1}, replicas={"count": 0})
    job = run("run", card, "-o", finished, "--overwrite", "--seed", 7, "--json")
    assert job.returncode == 3
    assert len(json.loads(job.stdout)["messages"]) == 1  # One chain gives one message, not a flood.
    with open_result(finished) as result:
        assert (result.seeds, result.chains, result.replicas) == ((7,), 1, None)
    assert len(list(finished.glob("checkpoints/*"))) == 1
    assert (finished / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("ranks", "changes", "cause"),
    [
        pytest.param(3, {"sampler": {"chainz": 4}}, "chains", marks=pytest.mark.mpi),
        pytest.param(2, {"data": {"cuts": {"q2_min": 1e5}}}, "no points", marks=pytest.mark.mpi),
        pytest.param(3, {}, "tiny.csv", marks=pytest.mark.mpi),
        (1, {"sampler": {"chains": 10**6, "draws": 10**8}}, "of memory"),
        (1, {"parameters": {"Bg": 0.0, "Cuv": 3.0, "Asea": 0.1}}, "none is free"),
    ],
)
def test_bad_input_gives_one_message_and_leaves_nothing(tmp_path, ranks, changes, cause):
    card = tiny_card(tmp_path, **changes)
    if not changes:
        (tmp_path / "tiny.csv").write_text("x,Q2,value,stat\n0.1,10,many,0.1\n")
    job = run("run", card, "-o", tmp_path / "out", ranks=ranks)
    assert (job.returncode, job.stdout) == (2, "")
    (message,) = messages(job)
    assert cause in message
    assert not (tmp_path / "out").exists()


def test_without_draws_the_run_goes_on_to_its_checks_and_to_a_target(tmp_path):
    card = tiny_card(tmp_path, sampler={"chains": 8, "draws": None}, replicas={"count": 0})
    first = json.loads(run("run", card, "-o", tmp_path / "out", "--json").stdout)
    assert first["converged"]
    job = run("run", card, "-o", tmp_path / "out", "--json", "--target-ess", 4000)
    assert job.returncode == 0
    smallest = [
        min(min(each["ess_bulk"], each["ess_tail"]) for each in summary["parameters"].values())
        for summary in (first, json.loads(job.stdout))
    ]
    assert 400 < smallest[0] < 4000 < smallest[1] < 16000
