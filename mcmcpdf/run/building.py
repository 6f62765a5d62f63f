"""From a card to its posterior, its fit and its job, for any command that distributes work."""

from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from mcmcpdf.arrays import Array
from mcmcpdf.card import Card, load_card
from mcmcpdf.card.compare import card_settings, changes, content, files_named
from mcmcpdf.card.loader import CardSource, card_files, card_name
from mcmcpdf.card.published import PublishedCard
from mcmcpdf.data import Data, load_data
from mcmcpdf.data.dataset import GridProcess
from mcmcpdf.errors import InputError
from mcmcpdf.model.likelihood.errors import check_effect
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.records import format_1_digest
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.store.job import Job

if TYPE_CHECKING:  # `predict` should not wait for the minimisers.
    from mcmcpdf.fitting.minima import Fit

_TARGETS = ("sampler.chains", "sampler.draws", "replicas.count")
_LABELS = {"command": "the command", "parameter_order": "the order of the parameters"}


def load_card_to_fit(source: CardSource, networks: bool = False) -> Card:
    """The card, refused if it has nothing to fit."""
    card, name = load_card(source), card_name(source)
    if card.replicas_only and not networks:
        raise InputError(f"{name}: pdfs.network: networks are fitted to replicas only; use `mcmcpdf run`")
    if not (card.free_names or card.replicas_only):
        raise InputError(f"{name}: parameters: none is free. Write one as `name: {{start: value}}`.")
    return card


def read_card(session: Session, source: CardSource, seed: int | None = None, networks: bool = False) -> Card:
    """The card of a job that writes to a folder, with the command line's seed if there is one."""
    card = load_card_to_fit(source, networks)
    session.inputs += card_files(source)
    return card if seed is None else card.model_copy(update={"seed": seed})


def posterior_of(session: Session, card: Card) -> Posterior:
    """The card's posterior, with its data read and its operator built by the session's workers."""
    return build_posterior(session, card, read_data(session, card))


def read_data(session: Session, card: Card | PublishedCard) -> Data:
    """The card's data, one set a task."""
    with session.phase("data", saved=False) as map:
        data = load_data(card.data, map=map)
    if isinstance(card, Card):
        check_effect(card, data)
    processes = [each.process for each in data.sets if isinstance(each.process, GridProcess)]
    session.inputs += [Path(grid.path) for each in processes for grids in each.operands for grid in grids]
    session.inputs += files_named(card)
    return data


def build_posterior(session: Session, card: Card, data: Data) -> Posterior:
    """The card's posterior, whose operator the session's folder keeps."""
    from mcmcpdf.fitting.build import initial_state

    state = session.remember("operator", partial(initial_state, card, data), saved=False)
    return Posterior(card, data, state)


def accurate_at(session: Session, key: str, posterior: Posterior, theta: Array) -> Posterior:
    """The posterior itself, or a copy with a basis that holds at the rows of theta."""
    from mcmcpdf.fitting.refinement import better_basis

    better = session.remember("basis", partial(better_basis, posterior, theta), saved=False, key=key)
    return posterior.changed(basis=better[0]) if better else posterior


def fit_posterior(session: Session, posterior: Posterior, label: str = "") -> tuple[Posterior, "Fit"]:
    """The fit, repeated with a better basis if it ends where the first one does not hold."""
    from mcmcpdf.fitting.minima import find_fit, minima_of, refit

    def watch(chi2: float, tasks: int) -> None:
        session.progress.foresee(tasks, f"best χ² {chi2:.2f}")

    fit = session.remember(f"fit{label}", partial(find_fit, posterior, watch=watch))
    better = accurate_at(session, f"basis-of-fit{label}", posterior, minima_of(fit))
    if better is not posterior:
        fit = session.remember(f"refit{label}", partial(refit, better, minima_of(fit)))
    return better, fit


def card_job(command: str, card: Card | PublishedCard, data: Data) -> Job:
    """The identity of a job on this card. Data sets count by their content, wherever their files lie."""
    fingerprints = data.fingerprint()
    settings = card_settings(card, fingerprints)
    unsaid = changes(card_settings(card, fingerprints, defaults=False), settings)
    defaults = {change.key for change in unsaid} | {key for key, value in settings.items() if value is None}
    settings |= {"parameter_order": list(card.free_names), "command": command}
    targets = {name: settings.pop(name, None) for name in _TARGETS}
    labels = {f"data.sets.{at}.points": f"data set {each.name}" for at, each in enumerate(data.sets)}
    former_hashes = cache(partial(_format_1_hashes, data))
    return Job(settings, targets, labels | _LABELS, frozenset(defaults), format_1_hashes=former_hashes)


def _format_1_hashes(data: Data) -> dict[str, str]:
    hashes = data.fingerprint(format_1_digest)
    return {f"data.sets.{at}.points": content(hashed) for at, hashed in enumerate(hashes)}
