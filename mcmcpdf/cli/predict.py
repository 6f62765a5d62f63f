"""`predict`: theory against data, with nothing fitted."""

from mcmcpdf.cli.options import CardFile, Json, print_json
from mcmcpdf.errors import InputError, in_file
from mcmcpdf.run.parallel.session import open_session

_BUILDING = "mcmcpdf.run.building"


def predict(card: CardFile, json: Json = False) -> None:
    """Predictions and χ² at the card's start values."""
    with open_session(preload=_BUILDING) as session, in_file(card):
        from mcmcpdf.card import load_card
        from mcmcpdf.run.building import posterior_of

        if (settings := load_card(card)).replicas_only:
            raise InputError(f"{card}: pdfs.network: a network has no start values; use `mcmcpdf run`")
        posterior = posterior_of(session, settings)
        if json:
            chi2, predictions = posterior.chi2(posterior.start)[0], posterior.predictions(posterior.start)[0]
            print_json({"points": posterior.data.points, "chi2": chi2, "predictions": predictions})
        else:
            from mcmcpdf.output.text.summary import prediction_text

            print(prediction_text(posterior))
