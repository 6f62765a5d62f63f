import numpy as np
import pytest

from mcmcpdf.store import open_result
from tests.run.harness import run, tiny_card


@pytest.mark.mpi
def test_merged_runs_are_checked_together_and_no_seed_counts_twice(reference, tmp_path):
    other, merged = tmp_path / "other", tmp_path / "merged"
    card = tiny_card(tmp_path, seed=2, sampler={"chains": 7, "draws": 260}, replicas={"count": 20})
    run("run", card, "-o", other)
    job = run("merge", reference, other, "-o", merged, ranks=3)
    assert job.returncode == 0, job.stderr
    assert "only the first 230 draws" in job.stderr
    with open_result(reference) as first, open_result(other) as second, open_result(merged) as both:
        expected = np.concatenate([first.theta(uncut=True), second.theta(uncut=True)[:, :230]])
        np.testing.assert_array_equal(both.theta(uncut=True), expected)
        assert (both.seeds, both.estimates["Bg"].chains, len(both.replicas.theta)) == ((1, 2), 27, 320)
    again = run("merge", merged, other, "-o", tmp_path / "again")
    assert again.returncode == 2
    assert "seed 2" in again.stderr
    into_a_source = run("merge", reference, other, "-o", other, "--overwrite")
    assert into_a_source.returncode == 2
    assert (other / "result.h5").exists()


def test_runs_of_different_models_are_not_merged(reference, tmp_path):
    card = tiny_card(tmp_path, seed=2, theory={"alpha_s": 0.12}, sampler={"chains": 4, "draws": 20})
    run("run", card, "-o", tmp_path / "other")
    job = run("merge", reference, tmp_path / "other", "-o", tmp_path / "merged")
    assert job.returncode == 2
    assert "theory.alpha_s" in job.stderr


def test_a_merge_that_a_short_run_spoils_names_that_run(reference, tmp_path):
    card = tiny_card(tmp_path, seed=2, sampler={"chains": 4, "draws": 20}, replicas={"count": 0})
    run("run", card, "-o", tmp_path / "short")
    job = run("merge", reference, tmp_path / "short", "-o", tmp_path / "merged")
    assert job.returncode == 3
    assert f"leave out {tmp_path / 'short'} (20 draws)" in job.stdout
