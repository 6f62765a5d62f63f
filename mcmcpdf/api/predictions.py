"""The work and the result of `predict`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mcmcpdf.api.printing import Printable
from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.card.loader import CardSource
from mcmcpdf.card.published import PublishedCard
from mcmcpdf.card.with_sets import load_card_with_sets
from mcmcpdf.data import Data
from mcmcpdf.errors import CardError
from mcmcpdf.output.text.breakdown import breakdown_table
from mcmcpdf.output.text.predict import prediction_json, published_json, sets_text
from mcmcpdf.run.building import posterior_of, read_data
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.studies.breakdown import chi2_by_set
from mcmcpdf.studies.published.prediction import SetPrediction
from mcmcpdf.studies.published.set_theory import SetTheory, require_data


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Printable):
    """Theory against data, with nothing fitted. Of several published sets, the properties give the first."""

    pdf_sets: Sequence[SetPrediction]
    _json: dict[str, Any]
    _tables: str

    @property
    def data(self) -> Data:
        """The card's, after its cuts."""
        return self.pdf_sets[0].data

    @property
    def predictions(self) -> Array:
        """One for each data point."""
        return self.pdf_sets[0].central

    @property
    def chi2(self) -> float:
        """Without PDF errors."""
        return float(self._json["chi2"])

    def _keys(self) -> dict[str, Any]:
        return dict(self._json)

    def _text(self) -> str:
        return self._tables


def card_to_predict(source: CardSource | None, sets: Sequence[str]) -> Card | PublishedCard:
    """The card with any further published sets, refused if it has no PDFs to predict from."""
    card = load_card_with_sets(source, sets)
    if isinstance(card, Card) and card.replicas_only:
        raise CardError("pdfs.network: a network has no start values; use `mcmcpdf run`")
    return card


def predict_card(session: Session, card: Card | PublishedCard) -> Prediction:
    """From the card's published sets, or at its start values."""
    if isinstance(card, PublishedCard):
        require_data(card)
        theories, data = [SetTheory(card, each) for each in card.pdfs.lhapdf], read_data(session, card)
        found = [SetPrediction.of(each, data) for each in theories]
        return Prediction(found, published_json(found), sets_text(found))
    posterior = posterior_of(session, card)
    chi2, values = chi2_by_set(posterior, posterior.start), posterior.predictions(posterior.start)[0]
    return Prediction(
        [SetPrediction.of_one("the start values", posterior.data, card.likelihood, values)],
        prediction_json(chi2, values) | {"chi2": posterior.chi2(posterior.start)[0]},
        str(breakdown_table(chi2, "χ² at the card's start values")),
    )
