"""The `status` command: how far a run has got. It only reads, so it cannot disturb the job."""

import contextlib
from pathlib import Path
from typing import Any

from mcmcpdf import analysis
from mcmcpdf.cache import DAMAGE
from mcmcpdf.errors import InputError
from mcmcpdf.run.parallel.progress import line_of
from mcmcpdf.store.chains import (
    ChainTable,
    Piece,
    draws_saved,
    parameter_column,
    saved_pieces,
    stat_column,
    unbroken,
)
from mcmcpdf.store.claim import holder
from mcmcpdf.store.folder import checkpoint_folders, read_job
from mcmcpdf.store.job import Job
from mcmcpdf.store.result import RESULT_NAME, open_result
from mcmcpdf.store.status import DONE, Status, read_status

_VALUES_TO_READ = 3_000_000  # so that looking at a large run stays quick
_LEAST_CHAINS = 4
_ATTEMPTS = 3  # The job may replace a checkpoint while it is being read.


def look_at(folder: Path) -> dict[str, Any]:
    """`draws_done` counts saved draws. Until the run is done, R̂ and acceptance are its first chains'."""
    running = holder(folder)
    checkpoints = next(iter(checkpoint_folders(folder)), None)
    job = read_job(checkpoints) if checkpoints else None
    status = read_status(checkpoints) if checkpoints else None
    has_result = (folder / RESULT_NAME).exists()
    if not (running or checkpoints or has_result):
        raise InputError(f"{folder} holds no run")
    if has_result and (status is None or status.phase == DONE):
        with open_result(folder, updates=True) as result:
            draws = result.chains * (result.cut + result.draws)
            mixing = {"acceptance": result.acceptance, "r_hat": result.verdict.r_hat}
        return _report("finished", Status(DONE), draws, mixing)
    status = status or Status("starting")
    if not running:
        status = status._replace(seconds_left=None)
    draws, mixing = _saved_chains(checkpoints, job) if checkpoints and job else (0, {})
    return _report("running" if running else "stopped", status, draws, mixing)


def phase_line(seen: dict[str, Any]) -> str:
    """The line of progress that the job itself would print, from what `look_at` found."""
    return line_of(Status(*(seen[field] for field in Status._fields)))


def _report(state: str, status: Status, draws: int, mixing: dict[str, float]) -> dict[str, Any]:
    unknown = {"acceptance": None, "r_hat": None}
    return {"state": state, **status._asdict(), "draws_done": draws, **unknown, **mixing}


def _saved_chains(checkpoints: Path, job: Job) -> tuple[int, dict[str, float]]:
    chains = job.targets.get("sampler.chains") or 0
    for _ in range(_ATTEMPTS):
        blocks = saved_pieces(checkpoints)
        with contextlib.suppress(*DAMAGE):
            return draws_saved(blocks, chains), _mixing(next(iter(blocks.values()), []), chains)
    return draws_saved(blocks, chains), {}


def _mixing(saved: list[Piece], chains: int) -> dict[str, float]:
    pieces, draws = unbroken(saved)
    if not pieces:
        return {}
    names = pieces[0].parameter_names()
    most = max(_VALUES_TO_READ // (draws * len(names)), _LEAST_CHAINS)
    rows = pieces[0].chains[: min(chains - pieces[0].chains.start, most)]
    table = ChainTable(names, tuple(pieces), rows, draws)
    cut = min(analysis.thermalisation_cut(table.read(stat_column("lp"))).cut, draws // 2)
    columns = table.read_columns([parameter_column(name) for name in table.names])
    verdict = analysis.quick_check(
        {name: each[:, cut:] for name, each in zip(table.names, columns, strict=True)}
    )
    return {"acceptance": float(table.read(stat_column("accepted")).mean()), "r_hat": verdict.r_hat}
