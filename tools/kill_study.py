"""SIGKILL jobs at random moments, resume them on other numbers of ranks, and compare with an unbroken run.

python -m tools.kill_study --kills 100 --repeats 50
"""

import argparse
import contextlib
import itertools
import random
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path
from subprocess import Popen

import psutil

from mcmcpdf.store.folder import checkpoint_folders
from mcmcpdf.store.status import read_status
from tests.run.harness import differences, finish, processes_of, run, start, tiny_card

RANKS = (1, 2, 3, 4, 5)
PHASES = ("start", "fit", "warm-up", "sampling", "sampling", "sampling", "checks", "replicas", "collecting")


def phase_of(folder: Path, since: float) -> str:
    """The phase of the job that started at the time `since`."""
    for checkpoints in checkpoint_folders(folder):
        if (status := read_status(checkpoints)) and (checkpoints / "status.json").stat().st_mtime > since:
            return status.phase
    return "start"


def kill_somewhere(job: Popen, folder: Path, rng: random.Random) -> tuple[str, str] | None:
    """Kill one rank, from 1 ms to 2 s after a random phase begins. None if the job ended first."""
    since, awaited = time.time(), PHASES[rng.randrange(len(PHASES)) :]
    while job.poll() is None and phase_of(folder, since) not in awaited:
        time.sleep(0.002)
    time.sleep(rng.uniform(0, 2) if rng.random() < 0.3 else 10 ** rng.uniform(-3, -1))
    with contextlib.suppress(psutil.NoSuchProcess):
        while job.poll() is None and not (processes := processes_of(job)):
            time.sleep(0.002)
        if job.poll() is None:
            rank = 0 if rng.random() < 0.4 else max(1, rng.randrange(len(processes)))
            rank = rank if rank in processes else min(processes)
            processes[rank].kill()
            return "worker" if rank else "master", phase_of(folder, since)
    return None


def survive_kills(card: Path, reference: Path, folder: Path, kills: int, rng: random.Random) -> Counter:
    """Count kills by victim and phase. Each killed job is resumed, and each finished one is compared."""
    counts: Counter = Counter()
    ranks = 1
    while True:
        ranks = rng.choice([other for other in RANKS if other != ranks])
        job = start("run", card, "-o", folder, ranks=ranks)
        killed = kill_somewhere(job, folder, rng) if counts.total() < kills else None
        ended = finish(job)
        if killed and ended.returncode:
            counts[killed] += 1
            continue
        assert ended.returncode == 0, ended.stderr
        assert not differences(reference, folder), f"{folder} differs from the unbroken run"
        shutil.rmtree(folder)
        if counts.total() == kills:
            return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=50, help="unbroken MPI runs, which must all exit 0")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if options.kills:
            card = tiny_card(scratch, sampler={"chains": 14, "draws": 830})
            unbroken = run("run", card, "-o", scratch / "reference")
            assert unbroken.returncode == 0, unbroken.stderr
            rng = random.Random(options.seed)
            counts = survive_kills(card, scratch / "reference", scratch / "killed", options.kills, rng)
            for (victim, phase), count in sorted(counts.items()):
                print(f"{count:3} kills of a {victim} in {phase}")
            print(f"{options.kills} kills: every result is identical to the unbroken run's")
        for ranks in itertools.islice(itertools.cycle(RANKS[1:3]), options.repeats):
            job = run("run", tiny_card(scratch), "-o", scratch / "repeated", "--overwrite", ranks=ranks)
            assert job.returncode == 0, job.stderr
        if options.repeats:
            print(f"{options.repeats} MPI runs in a row exited 0")


if __name__ == "__main__":
    main()
