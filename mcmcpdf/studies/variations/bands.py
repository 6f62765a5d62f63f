"""Combine variations into bands.

As in HERAPDF2.0 (arXiv:1506.06042, section 6), model variations add in quadrature and parametrisations form
an envelope. So do scale variations. Model variations of the same settings count once, by their extremes.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mcmcpdf.analysis import Interval
from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.predictor import Predictor, fine_basis
from mcmcpdf.studies.headline import listed_parameters
from mcmcpdf.studies.methods.intervals import hessian
from mcmcpdf.studies.pdf_bands import PdfPoints
from mcmcpdf.studies.quantities import Quantities, is_pdf
from mcmcpdf.studies.variations.fits import VariedFit
from mcmcpdf.studies.variations.kinds import KINDS, kind_of
from mcmcpdf.theory import pdf_operator

if TYPE_CHECKING:  # `fit` should not wait for HDF5.
    from mcmcpdf.store import StoredResult


@dataclass(frozen=True)
class Variation:
    """A quantity's shift is from its median over the central card's rows `before` to that over `theta`.

    Each is a minimum, which has no Monte Carlo noise, unless one of the two runs has only samples.
    """

    kind: str
    settings: tuple[str, ...]  # those that differ from the central card's
    card: Card
    before: Array
    theta: Array
    chi2: float
    points: int
    fault: str = ""  # why it stays out of the bands
    note: str = ""  # what else a reader must know


def of_fits(card: Card, fit: Fit, fits: Iterable[VariedFit]) -> dict[str, Variation]:
    """The card's own variations, by name."""
    found = {}
    for each in fits:
        varied = card.variations[each.name]
        kind, rows = kind_of(card, varied, each.settings), (fit.values[None], each.values[None])
        found[each.name] = Variation(kind, each.settings, varied, *rows, each.chi2, each.points, each.fault)
    return found


def stored_variations(result: "StoredResult") -> dict[str, Variation]:
    """Those that `run` fitted."""
    fits = result.record("variations")
    return of_fits(result.card, result.required_fit, fits) if fits else {}


def _medians(card: Card, theta: Array, names: Sequence[str]) -> Array:
    """Of parameters, free or fixed, and of PDF values. It needs neither the card's data nor their theory."""
    values = card.fixed | dict(zip(card.sampled, np.median(theta, axis=0), strict=True))
    if pdfs := {name: name[:-1].replace("(", ",").split(",") for name in names if is_pdf(name)}:
        flavours = list(dict.fromkeys(flavour for flavour, _, _ in pdfs.values()))
        places, at = np.unique(
            np.array([each[1:] for each in pdfs.values()], float), axis=0, return_inverse=True
        )
        operator = pdf_operator(card, flavours, places[:, 0], places[:, 1])
        rows = Predictor(card, list(card.sampled), fine_basis(operator))(theta)
        grid = np.median(rows, axis=0).reshape(len(flavours), -1)
        for (name, (flavour, _, _)), place in zip(pdfs.items(), at.ravel(), strict=True):
            values[name] = grid[flavours.index(flavour), place]
    return np.array([values[name] for name in names])


def shared_names(variations: Mapping[str, Variation], names: Iterable[str]) -> list[str]:
    """Those of the quantities that all variations have: PDF values, and some parameters."""
    cards = [each.card for each in variations.values()]
    return [
        name
        for name in names
        if is_pdf(name) or all(name in card.sampled or name in card.fixed for card in cards)
    ]


@dataclass(frozen=True)
class Budget:
    """Some quantities' errors (2, quantities), down and up: experimental, of each kind, and their total."""

    names: Sequence[str]
    centre: Array
    errors: dict[str, Array]

    def growing_bands(self) -> dict[str, Interval]:
        """For each kind, the band that adds it in quadrature to those before it."""
        kinds = [kind for kind in self.errors if kind != "total"]
        sums = np.sqrt(np.cumsum([self.errors[kind] ** 2 for kind in kinds], axis=0))
        return {
            kind: Interval(self.centre, self.centre - down, self.centre + up)
            for kind, (down, up) in zip(kinds, sums, strict=True)
        }


def budget(
    card: Card, variations: Mapping[str, Variation], names: Sequence[str], experimental: Interval
) -> Budget:
    """For the central `card`, whose 68% band of these quantities is `experimental`."""
    groups: dict[str, dict[tuple[str, ...], Array]] = defaultdict(dict)
    centres: dict[int, Array] = {}  # by the number of rows: of the minimum, and of the samples
    for each in (each for each in variations.values() if not each.fault):
        if len(each.before) not in centres:
            centres[len(each.before)] = _medians(card, each.before, names)
        shift = _medians(each.card, each.theta, names) - centres[len(each.before)]
        key = each.settings if each.kind == "model" else ()
        groups[each.kind][key] = np.maximum(groups[each.kind].get(key, 0), [-shift, shift])
    centre = experimental.centre.ravel()
    errors = {
        "experimental": abs(np.array([experimental.lower.ravel(), experimental.upper.ravel()]) - centre)
    }
    errors |= {kind: np.linalg.norm(list(groups[kind].values()), axis=0) for kind in KINDS if kind in groups}
    return Budget(names, centre, errors | {"total": np.linalg.norm(list(errors.values()), axis=0)})


def budget_of_fit(posterior: Posterior, fit: Fit, variations: Mapping[str, Variation]) -> Budget:
    """Of the parameters and a few PDF values, with Hessian errors for Δχ² = 1 as the experimental ones."""
    names = shared_names(variations, [*listed_parameters(posterior), *PdfPoints.for_tables(posterior).names])
    found = hessian(fit, Quantities(posterior, names))
    return budget(posterior.card, variations, names, Interval(found.centre, found.lower[0], found.upper[0]))
