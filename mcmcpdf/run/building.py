"""From a card to its posterior and to the identity of its job, for any command that distributes work."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mcmcpdf.arrays import Array
from mcmcpdf.card import Card, load_card
from mcmcpdf.data import Data, load_data
from mcmcpdf.errors import InputError
from mcmcpdf.model.likelihood.errors import check_effect
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.store.job import CHECKPOINT_FORMAT, Job, content, flatten

if TYPE_CHECKING:  # `predict` should not wait for the minimisers.
    from mcmcpdf.fitting.minima import Fit

_TARGETS = ("sampler.chains", "sampler.draws", "replicas.count")


def load_card_to_fit(path: Path, networks: bool = False) -> Card:
    card = load_card(path)
    if card.network and not networks:
        raise InputError(f"{path}: pdfs.network: networks are fitted to replicas only; use `mcmcpdf run`")
    if not (card.free_names or card.network):
        raise InputError(f"{path}: parameters: none is free. Write one as `name: {{start: value}}`.")
    return card


def posterior_of(session: Session, card: Card) -> Posterior:
    return build_posterior(session, card, read_data(session, card))


def read_data(session: Session, card: Card) -> Data:
    with session.phase("data", saved=False) as map:
        data = load_data(card.data, map=map)
    check_effect(card, data)
    return data


def build_posterior(session: Session, card: Card, data: Data) -> Posterior:
    """The card's posterior, whose operator the session's folder keeps."""
    state = session.remember("operator", lambda map: Posterior.build(card, data, map).state, saved=False)
    return Posterior(card, data, state)


def accurate_at(session: Session, key: str, posterior: Posterior, theta: Array) -> Posterior:
    """The posterior itself, or a copy with a basis that holds at the rows of theta."""
    from mcmcpdf.fitting.refinement import better_basis

    better = session.remember("basis", partial(better_basis, posterior, theta), saved=False, key=key)
    return posterior.changed(basis=better[0]) if better else posterior


def fit_posterior(session: Session, posterior: Posterior, label: str = "") -> tuple[Posterior, "Fit"]:
    """The fit, repeated with a better basis if it ends where the first one does not hold."""
    from mcmcpdf.fitting.minima import find_fit
    from mcmcpdf.fitting.refinement import minima_of

    fit = session.remember(f"fit{label}", partial(find_fit, posterior))
    better = accurate_at(session, f"basis-of-fit{label}", posterior, minima_of(fit))
    if better is not posterior:
        fit = session.remember(f"refit{label}", partial(find_fit, better, earlier=fit))
    return better, fit


def card_job(command: str, card: Card, data: Data) -> Job:
    """The identity of a job on this card. Data sets count by their content, wherever their files lie."""
    sets = [
        {"cuts": entry.cuts, "points": content(fingerprint)}
        for entry, fingerprint in zip(card.data.sets, data.fingerprint(), strict=True)
    ]
    settings = flatten(
        card.model_dump()
        | {
            "data": {"cuts": card.data.cuts.model_dump(), "sets": sets},
            "the order of the parameters": list(card.free_names),
            "the command": command,
            "the checkpoint format": CHECKPOINT_FORMAT,
        }
    )
    targets = {name: settings.pop(name, None) for name in _TARGETS}
    labels = {f"data.sets.{at}.points": f"data set {each.name}" for at, each in enumerate(data.sets)}
    return Job(settings, targets, labels)
