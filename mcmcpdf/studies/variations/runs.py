"""Finished runs as variations of a central one."""

from collections.abc import Mapping
from functools import partial

from mcmcpdf.arrays import Map
from mcmcpdf.errors import InputError
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.inference.optimise.hessian import within_one_sigma
from mcmcpdf.studies.result import Result
from mcmcpdf.studies.variations.bands import Variation, stored_variations
from mcmcpdf.studies.variations.fits import continued, moved_most
from mcmcpdf.studies.variations.kinds import changed_settings, kind_of

_SAMPLES = 20_000


def variations_of(central: Result, others: Mapping[str, Result], map: Map = map) -> dict[str, Variation]:
    """The central run's own variations, and one for each of the other runs.

    A run's search may have chosen another minimum than the central run's, so each is also fitted from that.
    """
    found, posterior, changed = stored_variations(central.stored), central.posterior, {}
    for name, other in others.items():
        changed[name] = changed_settings(central.card, posterior.data, other.card, other.posterior.data)
        if not changed[name]:
            raise InputError(
                f"{name} has the first run's model, so it varies nothing: `merge` joins such runs"
            )
        if name in found:
            raise InputError(
                f"{name} is also the name of a variation in the first run's card: rename the folder"
            )
    fitted = {name: other.posterior for name, other in others.items() if central.fit and other.fit}
    fits = (
        map(partial(continued, posterior, central.fit), list(fitted.values()))
        if central.fit and fitted
        else ()
    )
    local = dict(zip(fitted, fits, strict=True))
    for name, other in others.items():
        found[name] = _variation(central, other, changed[name], local.get(name))
    return found


def _variation(
    central: Result, other: Result, settings: tuple[str, ...], local: tuple[Fit, str] | None
) -> Variation:
    described = partial(Variation, kind_of(central.card, other.card, settings), settings, other.card)
    points = other.posterior.data.points
    if not (local and central.fit and other.fit):
        chi2 = other.fit.chi2 if other.fit else other.stored.record("mean_chi2")
        return described(central.thinned(_SAMPLES).theta, other.thinned(_SAMPLES).theta, chi2, points)
    (fit, fault), note = local, ""
    if within_one_sigma(other.fit.values, fit.values, fit.covariance):
        fit = other.fit
    elif not fault:
        note = (
            f"its run jumped to another minimum, with χ² = {other.fit.chi2:.2f}, "
            f"{moved_most(other.posterior, fit, other.fit.values)}. The bands leave the jump out, and "
            "take the minimum that the central one leads to"
        )
    return described(central.fit.values[None], fit.values[None], fit.chi2, points, fault, note)
