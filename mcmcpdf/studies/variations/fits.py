"""Fit a card's variations, each from the central minimum, and tell a shift of that minimum from a jump."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.card import Card
from mcmcpdf.card.compare import card_settings
from mcmcpdf.data import Data, load_data
from mcmcpdf.errors import CardError, InputError
from mcmcpdf.fitting.minima import Fit, local_fit
from mcmcpdf.fitting.refinement import fit_without_search
from mcmcpdf.inference.optimise.hessian import within_one_sigma
from mcmcpdf.model.likelihood.errors import check_effect
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.records import digest, record
from mcmcpdf.studies.variations.kinds import changed_settings
from mcmcpdf.theory.limits import free_bounds


@dataclass(frozen=True)
class Request:
    """One of a card's variations, with its data."""

    name: str
    card: Card
    data: Data
    settings: tuple[str, ...]  # those that differ from the central card's

    @property
    def identity(self) -> str:
        """A hash of all that its fit depends on, besides the central fit."""
        return digest([self.name, card_settings(self.card, self.data.fingerprint(), defaults=False)])


@record
class VariedFit:
    """The minimum of the variation of this name. With a `fault`, it stays out of the bands."""

    name: str
    identity: str
    settings: tuple[str, ...]
    values: Array
    chi2: float
    points: int
    fault: str


@contextmanager
def _in_variation(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise CardError(f"variations.{name}: {error}") from None


def requests(central: Card, data: Data, map: Map = map) -> list[Request]:
    """The card's variations, checked as far as that takes no long work."""
    found = []
    for name, card in central.variations.items():
        with _in_variation(name):
            if any(each.replicas_only or not each.free_names for each in (central, card)):
                raise CardError(
                    "it is fitted from the central minimum, so both need free parameters and no network"
                )
            free_bounds(card)
            own = data if card.data == central.data else load_data(card.data, map=map)
            check_effect(card, own)
            if not (settings := changed_settings(central, data, card, own)):
                raise CardError("it leaves the data, the theory, the PDFs and the priors as they are")
        found.append(Request(name, card, own, settings))
    return found


def _start_from(posterior: Posterior, other: Posterior, values: Array) -> Array:
    """The other posterior's values of the parameters that both have, as far as this one allows them."""
    known = other.card.fixed | dict(zip(other.names, values, strict=True))
    start = np.array(
        [known.get(name, own) for name, own in zip(posterior.names, posterior.start, strict=True)]
    )
    start = np.clip(start, posterior.lower, posterior.upper)
    return start if np.isfinite(posterior.log_density(start)[0]) else posterior.start


def continued(central: Posterior, fit: Fit, varied: Posterior) -> tuple[Fit, str]:
    """The minimum of `varied` that the central one leads to, and what is wrong with it, if anything."""
    found = local_fit(varied, _start_from(varied, central, fit.values))
    return found, _fault(central, fit, varied, found)


def _fault(central: Posterior, fit: Fit, varied: Posterior, found: Fit) -> str:
    """A minimum that has only shifted leads back: the central card, fitted from it, returns to its own fit.

    If that ends elsewhere, the variation has jumped, and its distance measures the gap between two minima.
    """
    if runaways := [name for name, has in zip(varied.names, found.runaway, strict=True) if has]:
        return f"it has no minimum near the central one, since {', '.join(runaways)} can run away"
    back = local_fit(central, _start_from(central, varied, found.values))
    if not within_one_sigma(back.values, fit.values, fit.covariance):
        return f"it jumps to another minimum, {moved_most(central, fit, back.values)}"
    return "" if found.valid or not fit.valid else "MINUIT does not call its minimum valid"


def moved_most(posterior: Posterior, fit: Fit, values: Array) -> str:
    """In words, the parameter in which `values` lie furthest from the fit."""
    at = int(np.argmax(np.abs(values - fit.values) / fit.errors))
    return f"where {posterior.names[at]} is {values[at]:.4g} instead of {fit.values[at]:.4g}"


def fit_variation(central: Posterior, fit: Fit, request: Request) -> VariedFit:
    """One task: the variation's theory and its fit."""
    with _in_variation(request.name):
        varied, found = fit_without_search(
            request.card, request.data, map, lambda varied: _start_from(varied, central, fit.values)
        )
    fault = _fault(central, fit, varied, found)
    return VariedFit(
        request.name, request.identity, request.settings, found.values, found.chi2, request.data.points, fault
    )
