"""Signals, kills, damaged files and full disks, each followed by a resume."""

import json
import random
import resource
import shutil
import signal
import subprocess

import pytest

from tests.run.harness import (
    HERE,
    MPIEXEC,
    PROGRAM,
    differences,
    finish,
    messages,
    pieces_of,
    run,
    start,
    tiny_card,
    wait_for,
)
from tools.kill_study import survive_kills

TINY = HERE / "tiny.yaml"
ENDLESS = {"draws": 100_000}


def status(folder):
    job = run("status", folder, "--json")
    assert job.returncode == 0, job.stderr
    return json.loads(job.stdout)


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.mpi
def test_kills_change_nothing(reference, tmp_path):
    assert survive_kills(TINY, reference, tmp_path / "out", 3, random.Random(1)).total() == 3


@pytest.mark.mpi
def test_status_follows_a_live_run_which_a_signal_then_saves(tmp_path):
    out = tmp_path / "out"
    job = start("run", tiny_card(tmp_path, sampler=ENDLESS), "-o", out, ranks=3)
    wait_for(lambda: pieces_of(out))
    live = status(out)
    job.send_signal(signal.SIGUSR1)
    stopped = finish(job)
    assert (live["state"], live["phase"], live["total"]) == ("running", "sampling", 2_000_000)
    assert 0.5 < live["acceptance"] <= 1
    assert 0.9 < live["r_hat"] < 1.2
    assert live["seconds_left"] > 0
    assert stopped.returncode == 75
    assert len(messages(stopped)) == 1
    after = status(out)
    assert after["state"] == "stopped"
    assert after["draws_done"] > live["draws_done"] > 0
    assert run("summary", out).returncode == 2


@pytest.mark.parametrize("pattern", ["checkpoints/*/*.*", "checkpoints/*/*/0-*.npz"])
def test_truncated_checkpoints_and_result_are_made_again(reference, finished, pattern):
    sound = {piece: piece.stat().st_mtime_ns for piece in pieces_of(finished) if piece.name[0] != "0"}
    for path in [*finished.glob(pattern), finished / "result.h5"]:
        halve(path)
    assert run("run", TINY, "-o", finished).returncode == 0
    assert differences(reference, finished) == []
    assert {piece: piece.stat().st_mtime_ns for piece in sound} == sound


def test_a_truncated_cache_is_filled_again(tmp_path):
    cache = {"MCMCPDF_CACHE": str(tmp_path)}
    first = run("predict", TINY, "--json", environment=cache)
    for path in (entries := list(tmp_path.iterdir())):
        halve(path)
    assert entries
    assert json.loads(run("predict", TINY, "--json", environment=cache).stdout) == json.loads(first.stdout)


def test_a_result_that_cannot_be_written_leaves_the_last_one(reference, finished, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    job = run("run", tiny_card(tmp_path, replicas={"count": 400}), "-o", finished, preexec_fn=limit_files)
    assert job.returncode == 1
    assert job.stderr.splitlines()[-1] == f"error: {finished}/result.h5: File too large"
    assert sorted(path.name for path in finished.iterdir()) == ["checkpoints", "result.h5"]
    assert differences(reference, finished) == []


def on_small_disk(folder, script, *arguments):
    """Run a shell script with a private 8 MB file system on `folder`, which is $0."""
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    folder.mkdir()
    return run(
        f'mount -t tmpfs -o size=8m tmpfs "$0"; {script}', folder, *arguments, program=[*private, "sh", "-c"]
    )


def test_a_job_too_large_for_the_disk_is_refused(tmp_path):
    card = tiny_card(tmp_path, sampler=ENDLESS)
    job = on_small_disk(tmp_path / "disk", '"$@" -o "$0/out"', *PROGRAM, "run", card)
    assert job.returncode == 2
    assert "of disk" in job.stderr


@pytest.mark.mpi
def test_a_disk_that_fills_up_ends_the_job_and_loses_nothing(reference, tmp_path):
    script = """
        "$@" -o "$0/out" & job=$!
        until [ -e "$0"/out/checkpoints/*/warm-up.npz ] || ! kill -0 $job; do sleep 0.01; done
        cat /dev/zero > "$0/filler" 2> /dev/null
        wait $job; code=$?
        cp -r "$0/out" "$0/../out"; exit $code"""
    job = on_small_disk(tmp_path / "disk", script, *MPIEXEC, "-n", 2, *PROGRAM, "run", TINY)
    assert job.returncode == 1
    assert ["No space left" in message for message in messages(job)] == [True]
    resumed = run("run", TINY, "-o", tmp_path / "out")
    assert "warm-up" not in resumed.stderr
    assert differences(reference, tmp_path / "out") == []
