"""The phase of `run` and `fit` that fits a card's variations."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from mcmcpdf.card import Card
from mcmcpdf.data import Data
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.records import digest
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.studies.variations.fits import Request, VariedFit, fit_variation, requests

if TYPE_CHECKING:  # `fit` should not wait for HDF5.
    from mcmcpdf.store import StoredResult


def read_variations(session: Session, card: Card, data: Data) -> list[Request]:
    """The card's variations with their data, so that a faulty one is refused before any long work."""
    if not card.variations:
        return []
    with session.phase("data", saved=False) as map:
        return requests(card, data, map)


def fit_variations(
    session: Session, posterior: Posterior, fit: Fit, variations: Sequence[Request]
) -> tuple[VariedFit, ...]:
    """One task for each. The folder keeps their fits for as long as the card's variations stay the same."""
    if not variations:
        return ()
    task, key = partial(fit_variation, posterior, fit), digest([each.identity for each in variations])
    return session.remember(
        "variations", lambda map: tuple(map(task, variations)), saved=False, key=f"variations-{key[:12]}"
    )


def holds_variations(result: "StoredResult", variations: Sequence[Request]) -> bool:
    """Whether the result has the fits of just these."""
    return [each.identity for each in result.record("variations") or ()] == [
        each.identity for each in variations
    ]
