"""The `closure` command's work: one experiment a task, resumed from the folder's checkpoints."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from mcmcpdf.arrays import Array
from mcmcpdf.cache import digest
from mcmcpdf.card import Card
from mcmcpdf.errors import InputError
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.run.building import build_posterior, card_job, read_data
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.store import open_result
from mcmcpdf.store.folder import checkpoint_folders
from mcmcpdf.store.job import content, flatten
from mcmcpdf.studies.closure.experiments import Closure, best_fit, check_plan, prepare, run_experiments
from mcmcpdf.studies.closure.plan import Plan

# What the command writes beside the checkpoints.
_FILES = (
    "closure.json",
    *(f"closure-{name}.{suffix}" for name in ("coverage", "ranks") for suffix in ("pdf", "csv")),
)


def _run_truth(folder: Path) -> tuple[Posterior, Array]:
    if not folder.exists():
        raise InputError(f"the truth {str(folder)!r} is neither `fit`, `start` nor the folder of a run")
    with open_result(folder) as result:
        theta = result.replicas.centre if result.replicas and not result.fit else result.fit.values
        return Posterior(result.card, result.data, result.state), theta


def run_closure(
    session: Session, card: Card, output: Path, plan: Plan, truth: str = "fit", overwrite: bool = False
) -> Closure:
    """`truth` is `fit`, `start`, or the folder of a run of any card, whose best fit is taken."""
    plan = plan.completed(card)
    other = None if truth in ("fit", "start") else _run_truth(Path(truth))
    earlier = [output / name for name in _FILES if (output / name).exists()]
    if earlier and not overwrite and not checkpoint_folders(output):
        raise InputError(f"{earlier[0]} exists. Choose another folder, or replace it with --overwrite.")
    data = read_data(session, card)
    posterior = build_posterior(session, card, data)
    check_plan(posterior, plan)
    options = vars(plan) | {
        "experiments": None,
        "faults": [str(fault) for fault in plan.faults],
        "truth": content(digest([other[0].card.model_dump_json(exclude={"data"}), other[1]]))
        if other
        else truth,
    }
    job = card_job("closure", card, data)
    job = replace(job, settings=job.settings | flatten(options), targets={"experiments": plan.experiments})
    session.use_folder(output, job, overwrite)
    posterior = Posterior(card, data, session.remember("operator", lambda _: posterior.state, saved=False))
    for path in earlier if overwrite else ():
        path.unlink()
    source, theta = other or (posterior, posterior.start)
    if truth == "fit":
        theta = session.remember("truth", partial(best_fit, posterior))
    shared = session.remember("warm-up", partial(prepare, posterior, plan, source, theta))
    with session.phase("experiments", unit="experiments") as map:
        found = run_experiments(posterior, plan, shared, map)
    session.progress.finish()
    return found
