"""What a card may change in a finished run that is to be reweighted."""

from mcmcpdf.card import Card
from mcmcpdf.card.compare import NOT_OF_THE_MODEL, card_settings, changes, in_words
from mcmcpdf.data import Data
from mcmcpdf.errors import InputError

# Data are compared by content, and the others are priors.
_MAY_CHANGE = (*NOT_OF_THE_MODEL, "data.*", "positivity*", "parameters.*.*")


def checked_card(fitted: Card, card: Card) -> Card:
    """`card`, with its parameters in the order of the fitted one. Refused if its model is another."""
    before, now = (
        card_settings(each) | {f"parameters.{name}": "free" for name in each.free_names}
        for each in (fitted, card)
    )
    if found := changes(before, now, ignore=_MAY_CHANGE):
        raise InputError(f"reweighting can only change priors and add data sets, but {in_words(found)}")
    if not all(constraint in card.positivity for constraint in fitted.positivity):
        raise InputError(
            "positivity: reweighting can add constraints, but cannot change or remove the run's, "
            "which kept its draws from where they would be needed"
        )
    return card.model_copy(update={"parameters": {name: card.parameters[name] for name in fitted.parameters}})


def added_sets(fitted: Data, card: Card, data: Data) -> list[str]:
    """The names of the sets of `data` that were not fitted. All fitted ones must be there unchanged."""
    before, now = fitted.fingerprint(), data.fingerprint()
    for data_set, fingerprint in zip(fitted.sets, before, strict=True):
        if fingerprint not in now:
            raise InputError(
                f"data: reweighting can only add sets, but the fitted set {data_set.name} is missing, "
                "or has other points, cuts or errors"
            )
    if before != now and card.likelihood.added_parameters(len(now)):
        raise InputError(
            "data.sets: under likelihood.error_scales or offsets each set has parameters of its own, "
            "so reweighting can neither add nor reorder sets"
        )
    return [each.name for each, fingerprint in zip(data.sets, now, strict=True) if fingerprint not in before]
