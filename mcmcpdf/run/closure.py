"""The `closure` command's work: one experiment a task, resumed from the folder's checkpoints."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic_core import to_json

from mcmcpdf.arrays import Map
from mcmcpdf.card import Card
from mcmcpdf.card.compare import card_settings, content
from mcmcpdf.data.lhapdf.files import find_set, info_path, member_path
from mcmcpdf.data.lhapdf.grid_set import GridSet
from mcmcpdf.errors import InputError
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.records import digest, format_1_digest
from mcmcpdf.run.building import build_posterior, card_job
from mcmcpdf.run.former_defaults import as_started, read_as_started
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.run.resources import require_memory_for_warm_up
from mcmcpdf.store import open_result
from mcmcpdf.store.folder import checkpoint_folders, closure_files
from mcmcpdf.store.job import Job
from mcmcpdf.store.result import RESULT_NAME
from mcmcpdf.studies.closure.experiments import (
    Closure,
    Preparation,
    best_fit,
    check_plan,
    preparation,
    run_experiments,
)
from mcmcpdf.studies.closure.plan import Plan
from mcmcpdf.studies.closure.truth import CardPdfs, PublishedPdfs, Source


def run_closure(
    session: Session, card: Card, output: Path, plan: Plan, truth: str = "fit", overwrite: bool = False
) -> Closure:
    """`truth` is `fit`, `start`, the folder of a run, whose best fit is taken, or an LHAPDF set."""
    continued = None if overwrite else output
    card = as_started(card, continued)
    plan = plan.completed(card)
    card, data = read_as_started(session, card, continued)
    if {"posterior", "calibration"} & set(plan.methods):
        require_memory_for_warm_up(card, data.points)
    job = _with_plan(card_job("closure", card, data), plan).with_settings({"truth": truth})
    source: Source | None = None
    if truth not in ("fit", "start"):
        is_run = Path(truth).suffix == ".h5" or (Path(truth) / RESULT_NAME).exists()
        job, source = _run_truth(session, job, Path(truth)) if is_run else _set_truth(session, job, truth)
    posterior = build_posterior(session, card, data)
    check_plan(posterior, plan)
    session.use_folder(output, job, overwrite)
    if (earlier := closure_files(output)) and not overwrite and not checkpoint_folders(output):
        raise InputError(f"{earlier[0]} exists. Choose another folder, or replace it with --overwrite.")
    posterior = Posterior(card, data, session.remember("operator", lambda _: posterior.state, saved=False))
    if source is None:
        theta = session.remember("truth", partial(best_fit, posterior)) if truth == "fit" else posterior.start
        source = CardPdfs(posterior, theta)
    shared = _prepared(session, partial(preparation, posterior, plan, source), "posterior" in plan.methods)
    with session.phase("experiments", unit="experiments") as map:
        found = run_experiments(posterior, plan, shared, map)
    session.progress.finish()
    return found


def _with_plan(job: Job, plan: Plan) -> Job:
    options = vars(plan) | {"experiments": None, "faults": [str(fault) for fault in plan.faults]}
    defaults = [name for name, value in vars(Plan()).items() if getattr(plan, name) == value]
    return replace(job.with_settings(options, defaults), targets={"experiments": plan.experiments})


def _run_truth(session: Session, job: Job, folder: Path) -> tuple[Job, Source]:
    """The job with this truth, and the run's best fit."""
    with open_result(folder) as result:
        session.inputs.append(result.path)
        theta = result.best_parameters
        stored = {key: value for key, value in json.loads(result.card_text).items() if key != "data"}
        former = {"truth": content(format_1_digest([to_json(stored).decode(), theta]))}
        identity = content(digest([sorted(card_settings(result.card, defaults=False).items()), theta]))
        with_truth = replace(
            job.with_settings({"truth": identity}), format_1_hashes=lambda: job.format_1_hashes() | former
        )
        return with_truth, CardPdfs(Posterior(result.card, result.data, result.state), theta)


def _set_truth(session: Session, job: Job, location: str) -> tuple[Job, Source]:
    """The job with this truth, and the set's central member."""
    try:
        folder = find_set(location)
    except InputError as error:
        raise InputError(
            f"the truth is neither `fit`, `start` nor the folder of a finished run; {error}"
        ) from None
    pdf_set = GridSet(folder, member=0)
    session.inputs += [info_path(folder), member_path(folder, 0)]
    member = pdf_set.members[0]
    identity = content(digest([member.x, member.q, member.flavours, member.values]))
    return job.with_settings({"truth": identity}), PublishedPdfs(pdf_set)


def _prepared(session: Session, prepare: Callable[[Map], Preparation], samples: bool) -> Preparation:
    """The tuning is saved apart, so that a release with other samplers keeps the truth and the quantities."""
    made: list[Preparation] = []

    def once(map: Map) -> Preparation:
        if not made:
            made.append(prepare(map))
        return made[0]

    shared = session.remember("warm-up", lambda map: replace(once(map), tuning=None))
    if not samples:
        return shared
    return replace(shared, tuning=session.remember("warm-up", lambda map: once(map).tuning, key="tuning"))
