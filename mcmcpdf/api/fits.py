"""The work and the result of `fit`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from mcmcpdf.api.printing import Printable
from mcmcpdf.card.loader import CardSource
from mcmcpdf.fitting.from_card import Posterior
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.fitting.refinement import fit_without_search
from mcmcpdf.output.text.fit import fit_json, fit_text
from mcmcpdf.run.building import build_posterior, fit_posterior, load_card_to_fit, read_data
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.run.variations import fit_variations, read_variations
from mcmcpdf.studies.ensemble import Ensemble
from mcmcpdf.studies.variations.fits import VariedFit


class FitResult(Printable):
    """A card's minimum. `values`, `errors` and `covariance` are in the order of `names`."""

    def __init__(self, posterior: Posterior, fit: Fit, variations: Sequence[VariedFit]) -> None:
        self.posterior, self.fit, self._variations = posterior, fit, variations
        self.card, self.names = posterior.card, posterior.names
        self.values, self.errors, self.covariance = fit.values, fit.errors, fit.covariance
        self.chi2, self.valid = fit.chi2, fit.valid
        self.best_fit = Ensemble(posterior, fit.values)

    def _keys(self) -> dict[str, Any]:
        return fit_json(self.posterior, self.fit, self._variations)

    def _text(self) -> str:
        return fit_text(self.posterior, self.fit, self._variations)


def fit_card(session: Session, source: CardSource, local: bool) -> FitResult:
    """The card's minima and variations. A `local` fit goes from the card's start, with no search."""
    card = load_card_to_fit(source)
    data = read_data(session, card)
    variations = read_variations(session, card, data)
    if local:
        posterior, found = session.remember("fit", partial(fit_without_search, card, data))
    else:
        posterior, found = fit_posterior(session, build_posterior(session, card, data))
    varied = fit_variations(session, posterior, found, variations)
    return FitResult(Posterior(posterior.card, posterior.data, posterior.state), found, varied)
