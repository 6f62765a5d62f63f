"""The `run` command for a published set, which is short enough to need no checkpoints."""

from pathlib import Path

from mcmcpdf.card.compare import content
from mcmcpdf.card.loader import CardSource, card_files, load_any_card
from mcmcpdf.card.published import PublishedCard
from mcmcpdf.errors import InputError
from mcmcpdf.run.building import card_job, read_data
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.store.folder import Folder
from mcmcpdf.store.result import open_result
from mcmcpdf.store.status import DONE, Status, write_status
from mcmcpdf.store.writer import Contents, write_result
from mcmcpdf.studies.published.prediction import SetPrediction
from mcmcpdf.studies.published.set_theory import only_set, require_data
from mcmcpdf.studies.published.update import card_to_run, set_digest, update_set


def run_update(
    session: Session,
    source: CardSource,
    seed: int | None,
    output: Path,
    target_ess: float | None,
    overwrite: bool,
) -> None:
    """Profile or reweight the card's set into `output`, unless that is done."""
    card = load_any_card(source, None if seed is None else {"seed": seed})
    assert isinstance(card, PublishedCard)
    require_data(card)
    theory = only_set(card)
    card, files = card_to_run(theory), set_digest(theory.pdfs)
    if target_ess and theory.pdfs.errors.kind == "replicas":
        raise InputError("--target-ess is for chains, and reweighting has none: use a set with more replicas")
    data = read_data(session, card)
    session.inputs += [*card_files(source), *theory.pdfs.files]
    job = card_job("run", card, data).with_settings({"pdfs.files": content(files)})
    folder = session.use_folder(output, job, overwrite)
    if overwrite or not _is_finished(folder, target_ess):
        with session.phase("predictions", saved=False):
            prediction = SetPrediction.of(theory, data)
        with session.phase("updating", saved=False):
            update, checks = update_set(card, theory.pdfs, files, prediction, target_ess)
        folder.begin()
        contents = Contents(
            card=card,
            job=folder.job,
            names=tuple(checks.estimates),
            seeds=(card.seed,),
            target_ess=target_ess,
            chains=None,
            replicas=None,
            checks=checks,
            records={"data": data, "update": update},
        )
        write_result(folder.result, contents, session.pool.together)
        write_status(folder.checkpoints, Status(DONE))
    session.progress.finish()


def _is_finished(folder: Folder, target_ess: float | None) -> bool:
    try:
        with open_result(folder.path, updates=True) as result:
            return result.job.targets == folder.job.targets and (result.target_ess or 0) >= (target_ess or 0)
    except InputError:
        return False
