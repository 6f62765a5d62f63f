"""The `run` command: data, model, fit, chains, replicas, result. Each phase resumes from its checkpoints."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from mcmcpdf.card import Card
from mcmcpdf.card.extending import CardTree
from mcmcpdf.card.loader import CardSource
from mcmcpdf.card.published import names_a_set
from mcmcpdf.errors import InputError
from mcmcpdf.fitting.chains import tune
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.fitting.refinement import likely_points
from mcmcpdf.fitting.replicas import REPLICA_BLOCK, Replicas, all_replicas, task_size
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.run.building import accurate_at, build_posterior, card_job, fit_posterior, read_card
from mcmcpdf.run.former_defaults import as_started, read_as_started
from mcmcpdf.run.networks import run_networks
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.run.resources import require_memory_for_warm_up, require_room_for_card
from mcmcpdf.run.rounds import FIRST_DRAWS
from mcmcpdf.run.sampling import Sampling
from mcmcpdf.run.variations import fit_variations, holds_variations, read_variations
from mcmcpdf.store.folder import Folder
from mcmcpdf.store.result import RESULT_NAME, open_result
from mcmcpdf.store.status import DONE, Status, read_status, write_status
from mcmcpdf.store.writer import Contents, write_result
from mcmcpdf.studies.variations.fits import Request


def run_any_card(
    session: Session,
    source: CardSource,
    seed: int | None,
    output: Path,
    target_ess: float | None,
    overwrite: bool,
) -> None:
    """Sample the card's posterior, or update the published set that it names."""
    if names_a_set(CardTree(source).keys):
        from mcmcpdf.run.updating import run_update  # A fit should not wait for these imports.

        run_update(session, source, seed, output, target_ess, overwrite)
    else:
        run_card(session, read_card(session, source, seed, networks=True), output, target_ess, overwrite)


def run_card(session: Session, card: Card, output: Path, target_ess: float | None, overwrite: bool) -> None:
    """Bring `output` to what the card asks for. A folder that is already there stays untouched."""
    if card.replicas_only and target_ess:
        raise InputError("--target-ess is for chains, and a network card has none: raise replicas.count")
    continued = None if overwrite else output
    card = as_started(card, continued)
    draws = FIRST_DRAWS if target_ess else card.sampler.draws or FIRST_DRAWS
    if not (output / RESULT_NAME).exists():  # Otherwise there may be nothing left to do.
        require_room_for_card(output, card, draws)
    card, data = read_as_started(session, card, continued)
    variations = read_variations(session, card, data)
    folder = session.use_folder(output, card_job("run", card, data), overwrite)
    finished, earlier_draws = (False, 0) if overwrite else _earlier_result(folder, target_ess, variations)
    if finished:
        if read_status(folder.checkpoints) != Status(DONE):  # The last job was killed as it left.
            write_status(folder.checkpoints, Status(DONE))
        return
    require_room_for_card(output, card, max(draws, earlier_draws))
    if folder.load("warm-up") is None:
        require_memory_for_warm_up(card, data.points)

    posterior = build_posterior(session, card, data)
    if card.replicas_only:
        run_networks(session, folder, posterior)
        return
    posterior, fit = fit_posterior(session, posterior)
    varied = fit_variations(session, posterior, fit, variations)
    sampler = session.remember("warm-up", partial(tune, posterior, fit))
    fit = replace(fit, runaway_in_warm_up=sampler.tuning.runaway)
    posterior = accurate_at(session, "basis-of-chains", posterior, likely_points(posterior, fit, sampler))
    chains, checks = Sampling(session, folder, posterior, fit, sampler, target_ess, earlier_draws).run()
    replicas = _fit_replicas(session, folder, posterior, fit)
    with session.phase("collecting", saved=False):
        contents = Contents(
            card=card,
            job=folder.job,
            names=tuple(posterior.names),
            seeds=(card.seed,),
            target_ess=target_ess,
            chains=chains,
            replicas=replicas,
            checks=checks,
            records={"data": data, "state": posterior.state, "fit": fit, "variations": varied},
        )
        write_result(folder.result, contents, session.pool.together)
    session.progress.finish()


def _earlier_result(folder: Folder, target_ess: float | None, variations: list[Request]) -> tuple[bool, int]:
    """Whether the folder's result is what this job would write, and its draws per chain."""
    try:
        with open_result(folder.path) as result:
            reached = (result.job.targets, result.target_ess) == (folder.job.targets, target_ess)
            return reached and holds_variations(result, variations), result.cut + result.draws
    except InputError:
        return False, 0


def _fit_replicas(session: Session, folder: Folder, posterior: Posterior, fit: Fit) -> Replicas | None:
    count = posterior.card.replicas.count
    if not count:
        return None
    # Saved tasks are known by their number alone, so each size has its own key, and whole blocks go on so.
    size = REPLICA_BLOCK if (folder.checkpoints / "replicas").exists() else task_size(posterior)
    with session.phase("replicas", key=None if size == REPLICA_BLOCK else f"replicas-by-{size}") as map:
        return all_replicas(posterior, fit, count, size, map)
