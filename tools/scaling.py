"""Measure what limits a run on many ranks, and extrapolate to a cluster.

python -m tools.scaling tasks       the master's cost per task
python -m tools.scaling phases      each phase of a card on one and two workers, and the model for a cluster
                                    (with the plain h5py, whose writing it times on the master)
python -m tools.scaling crowd       32 and 64 ranks on this machine against a serial run
"""

import argparse
import contextlib
import json
import math
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcmcpdf.run.parallel.session import Session, open_session

TASKS = 20_000
JOB_SECONDS = 600
BLOCKS_PER_WORKER = 4
DRAWS = 200


def time_tasks(session: Session, folder: Path) -> dict[str, Any]:
    from mcmcpdf.store.job import Job

    session.use_folder(folder, Job({}, {}))
    with session.phase("tasks") as map:
        start = time.process_time()
        map(abs, range(TASKS))
        return {"seconds": (time.process_time() - start) / TASKS}


def time_phases(session: Session, folder: Path, path: str) -> dict[str, Any]:
    """Each phase's wall time and master's CPU time, the cost of opening a checkpoint, and peak memory."""
    from mcmcpdf.card import load_card
    from mcmcpdf.run.pipeline import run_card
    from mcmcpdf.store import writer
    from mcmcpdf.store.chains import save_piece

    phases, untimed, fill = {}, session.progress.phase, writer._fill

    @contextlib.contextmanager
    def timed(name: str, unit: str, total: int) -> Iterator[None]:
        wall, cpu = time.monotonic(), time.process_time()
        with untimed(name, unit, total):
            yield
        phases[name] = (time.monotonic() - wall, time.process_time() - cpu)

    def timed_fill(*arguments: Any) -> None:
        with timed("writing the chains", "", 0):
            fill(*arguments)

    session.progress.phase, writer._fill = timed, timed_fill
    card = load_card(Path(path))
    run_card(session, card, folder, None, False)
    quantities = len(card.free_names) + 1
    piece = save_piece(folder, range(1), range(1), {str(column): [0.0] for column in range(quantities + 3)})
    start = time.process_time()
    for _ in range(100):
        piece.read(["0"])
    opening = (time.process_time() - start) / 100
    peaks = [peak_megabytes(None)]
    everyone = [(worker, None) for worker in range(session.pool.size)]
    session.pool.spread(peak_megabytes, everyone, lambda _, peak: peaks.append(peak))
    draws = card.sampler.chains * card.sampler.draws
    return {"phases": phases, "draws": draws, "quantities": quantities, "opening": opening, "MB": max(peaks)}


def peak_megabytes(_task: object) -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def launch(*arguments: object, **options: Any) -> tuple[float, str]:
    from tests.run.harness import run

    start = time.monotonic()
    job = run(*arguments, **options)
    assert job.returncode in (0, 3), job.stderr  # Chains too short to converge are timed just as well.
    return time.monotonic() - start, job.stdout


def measure(ranks: int, *arguments: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        program = [sys.executable, "-m", "tools.scaling", "--as-rank"]
        wall, printed = launch(folder, *arguments, program=program, ranks=ranks)
    return json.loads(printed.splitlines()[-1]) | {"wall": wall}


def efficiency(costs: dict[str, Any], ranks: int, chains: int, mpio: bool) -> tuple[float, float]:
    """For a job that samples for JOB_SECONDS: the efficiency, and the sampler.thin that makes it so long."""
    workers, quantities = ranks - 1, costs["quantities"]
    wall = {name: times[0] for name, times in costs["phases"].items()}
    files = workers * BLOCKS_PER_WORKER
    scale = files * chains * DRAWS / costs["draws"]
    cutting = costs["phases"]["checks"][1] * scale + 3 * files * costs["opening"]
    estimating = (wall["checks"] - costs["phases"]["checks"][1]) * scale / quantities + files * costs[
        "opening"
    ]
    writing = wall["writing the chains"] * scale + (quantities + 3) * files * costs["opening"]
    fixed = costs["wall"] - wall["sampling"] - wall["checks"] - wall["writing the chains"]
    one_worker = fixed + workers * JOB_SECONDS + cutting + quantities * estimating + writing
    spread = estimating * math.ceil(quantities / workers) + writing / (workers if mpio else 1)
    thin = workers * JOB_SECONDS / (wall["sampling"] * scale)
    return one_worker / (ranks * (fixed + JOB_SECONDS + cutting + spread)), thin


def report_phases(card: str) -> None:
    one, two = measure(2, card), measure(3, card)
    print("| phase | one worker | two workers | master's CPU |\n| --- | --- | --- | --- |")
    for name, (wall, cpu) in two["phases"].items():
        print(f"| {name} | {one['phases'][name][0]:.2f} s | {wall:.2f} s | {cpu:.2f} s |")
    print(f"| whole job | {one['wall']:.2f} s | {two['wall']:.2f} s | |")
    gain = one["phases"]["sampling"][0] / two["phases"]["sampling"][0]
    print(f"sampling gains {gain:.2f}x; largest rank {max(one['MB'], two['MB']):.0f} MB")
    print(f"reading a column of a checkpoint starts with {one['opening'] * 1e6:.0f} µs")
    print(f"\nModel: {BLOCKS_PER_WORKER} blocks per worker, {DRAWS} draws, {JOB_SECONDS} s of sampling")
    print("| ranks | block_size | thin | plain h5py | mpio |\n| --- | --- | --- | --- | --- |")
    for ranks, chains in ((32, 128), (128, 128), (256, 128), (1000, 128), (1000, 32), (4000, 32)):
        (plain, thin), (parallel, _) = (efficiency(one, ranks, chains, mpio) for mpio in (False, True))
        print(f"| {ranks:,} | {chains} | {thin:,.0f} | {plain:.0%} | {parallel:.0%} |")


def report_crowd(counts: list[int]) -> None:
    from tests.run.harness import differences, tiny_card

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        card = tiny_card(scratch, sampler={"chains": 512, "draws": 50})
        for ranks in (1, *counts):
            wall, _ = launch("run", card, "-o", scratch / str(ranks), ranks=ranks)
            assert not differences(scratch / "1", scratch / str(ranks))
            files = sum(path.is_file() for path in (scratch / str(ranks)).rglob("*"))
            print(f"{ranks} ranks: {wall:.1f} s, {files} files, the same result")


def main() -> None:
    if sys.argv[1:2] == ["--as-rank"]:
        folder, *card = sys.argv[2:]
        with open_session(preload="mcmcpdf.run.pipeline" if card else None) as session:
            print(json.dumps((time_phases if card else time_tasks)(session, Path(folder), *card)))
        return
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", choices=["tasks", "phases", "crowd"])
    parser.add_argument("--card", default="configs/hera.yaml", help="for phases; it must give draws")
    parser.add_argument("--ranks", type=int, nargs="+", help="for tasks and crowd")
    options = parser.parse_args()
    if options.study == "phases":
        report_phases(options.card)
    elif options.study == "crowd":
        report_crowd(options.ranks or [32, 64])
    else:
        for ranks in options.ranks or [3, 32, 64]:
            print(f"{ranks} ranks: {measure(ranks)['seconds'] * 1e6:.0f} µs of the master's CPU per task")


if __name__ == "__main__":
    main()
