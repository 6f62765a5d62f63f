"""Each template in jobs/, submitted to the SLURM of tools/with-slurm."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from mcmcpdf.store import open_result
from tests.run.harness import HERE, differences, pieces_of, tiny_card, wait_for

pytestmark = [
    pytest.mark.slurm,
    pytest.mark.skipif("MCMCPDF_TEST_SLURM" not in os.environ, reason="run under tools/with-slurm"),
]

JOBS = HERE.parents[1] / "jobs"
TINY = HERE / "tiny.yaml"
SMALL = ("--nodes=1", "--ntasks=2", "--ntasks-per-node=2")


@pytest.fixture(autouse=True)
def _activated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def slurm(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout.strip()


def submit(template, *arguments, options=SMALL):
    return slurm("sbatch", "--parsable", *options, JOBS / f"{template}.sbatch", *arguments)


def exit_code(job):
    wait_for(lambda: not slurm("squeue", "--noheader", "--jobs", job))
    code, signal = slurm("scontrol", "show", "job", job).split(" ExitCode=")[1].split()[0].split(":")
    print(*(log.read_text() for log in Path().glob("slurm-*.out")))
    return -int(signal) or int(code)


@pytest.mark.parametrize(("template", "receivers"), [("one-node", ["--batch"]), ("many-nodes", [])])
def test_the_warning_signal_saves_and_the_next_job_finishes(tmp_path, template, receivers):
    out = tmp_path / "a folder"
    card = tiny_card(tmp_path, sampler={"draws": None})
    job = submit(template, card, out, "--target-ess", 1e7)
    wait_for(lambda: pieces_of(out))
    slurm("scancel", "--signal=USR1", *receivers, job)
    assert exit_code(job) == 75
    job = submit(template, card, out)
    assert exit_code(job) == 0
    assert "warm-up" not in Path(f"slurm-{job}.out").read_text()


def test_a_job_requeues_itself_until_it_is_done(tmp_path):
    card = tiny_card(tmp_path, sampler={"draws": 800})
    job = submit("requeue", card, tmp_path / "out", "--overwrite")
    wait_for(lambda: pieces_of(tmp_path / "out"))
    slurm("scancel", "--signal=USR1", job)
    assert exit_code(job) == 0
    log = Path(f"slurm-{job}.out").read_text()
    assert (log.count("stopped by SIGUSR1"), log.count("warm-up:"), log.count("Converged")) == (1, 1, 1)


def test_an_array_over_seeds_is_merged_and_reported_by_a_dependent_job(reference, tmp_path):
    array = submit("array", tmp_path / "out", TINY, options=(*SMALL, "--array=1-2"))
    job = submit("post-process", tmp_path / "out", options=[f"--dependency=afterany:{array}"])
    assert exit_code(job) == 0
    assert differences(reference, tmp_path / "out/seed-1") == []
    with open_result(tmp_path / "out/merged") as merged:
        assert merged.seeds == (1, 2)
    assert (tmp_path / "out/merged/report.html").exists()


def test_an_array_over_cards(tmp_path):
    cards = [tmp_path / "unused.yaml", tiny_card(tmp_path, "second.yaml")]
    assert exit_code(submit("array", tmp_path / "out", *cards, options=(*SMALL, "--array=2"))) == 0
    assert [path.parent.name for path in tmp_path.glob("out/*/result.h5")] == ["2-second"]


@pytest.mark.parametrize("plugin", ["none", "pmix"])
def test_an_srun_that_does_not_match_mpich_is_refused(tmp_path, plugin):
    command = ["srun", f"--mpi={plugin}", "--ntasks=2", "mcmcpdf", "run", TINY, "-o", "out"]
    job = subprocess.run(command, capture_output=True, text=True)
    assert job.returncode == 2, job.stderr
    assert job.stderr.count("srun --mpi=pmi2") == 1
    assert not (tmp_path / "out").exists()
