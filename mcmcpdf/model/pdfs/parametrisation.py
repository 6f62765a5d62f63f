"""From parameters to the input PDFs at a few nodes, with the sum rules imposed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.card.pdfs import SUM_RULE
from mcmcpdf.model.pdfs.factor_terms import FactorTerms
from mcmcpdf.model.pdfs.power_terms import PowerTerms
from mcmcpdf.model.pdfs.terms import TermValues
from mcmcpdf.theory import INPUT_FLAVOURS

_QUARK_NUMBERS = {"uv": 2.0, "dv": 1.0}
_SEA = ("ubar", "dbar", "s")  # each carries momentum twice: as quark and as antiquark


class _Rules(NamedTuple):
    """Sum rules on one moment, each of which fixes the amplitude of one term."""

    moment: int
    terms: Array
    weights: Array  # (rules, terms): what the other terms count for
    totals: Array


class Normalised(NamedTuple):
    values: Array  # (terms, nodes, n)
    terms: TermValues
    pull_back: Callable[[Array], Array]  # to theta (d, n); overwrites its argument


def term_flavours(card: Card) -> Array:
    """Each term's index in INPUT_FLAVOURS."""
    return np.array([INPUT_FLAVOURS.index(flavour) for flavour, _ in card.pdfs.terms().values()])


def has_factors(card: Card) -> bool:
    return bool(card.network or any(term.factor for _, term in card.pdfs.terms().values()))


def _sum_rules(card: Card, dtype: type) -> list[_Rules]:
    """∫uv = 2 and ∫dv = 1, and then the momentum sum, which depends on them."""
    flavours = np.array(INPUT_FLAVOURS)[term_flavours(card)]
    ruled = np.array([term.A == SUM_RULE for _, term in card.pdfs.terms().values()])
    number = [
        (term, flavours == name, total)
        for name, total in _QUARK_NUMBERS.items()
        for term in np.flatnonzero(ruled & (flavours == name))
    ]
    momentum = [
        (term, 1.0 + np.isin(flavours, _SEA), 1.0) for term in np.flatnonzero(ruled & (flavours == "g"))
    ]
    stages = []
    for moment, rules in enumerate((number, momentum)):
        if rules:
            terms, weights, totals = (np.array(column) for column in zip(*rules, strict=True))
            weights = weights.astype(dtype)
            weights[np.arange(len(terms)), terms] = 0
            stages.append(_Rules(moment, terms, weights, totals[:, None].astype(dtype)))
    return stages


class Parametrisation:
    """The card's input PDFs at nodes `x` (terms, nodes); see FactorTerms for the other arguments."""

    def __init__(
        self,
        card: Card,
        names: Sequence[str],
        x: Array,
        quadrature: Array | None = None,
        dtype: type = np.float64,
        refinement: int = 1,
    ) -> None:
        self.terms = (
            FactorTerms(card, names, x, quadrature, dtype, refinement)
            if has_factors(card)
            else PowerTerms(card.pdfs, names, card.fixed, x, quadrature, dtype)
        )
        self._rules = _sum_rules(card, dtype)
        self._flavours = term_flavours(card)
        self._mixing: Array = np.equal.outer(np.arange(len(INPUT_FLAVOURS)), self._flavours).astype(dtype)

    def normalised(self, theta: Array) -> Normalised:
        """Each term's x f for theta (d, n)."""
        terms = self.terms.evaluate(theta)
        amplitudes, moments = terms.amplitudes, terms.moments
        for moment, ruled, weights, totals in self._rules:
            amplitudes[ruled] = (totals - weights @ (amplitudes * moments[moment])) / moments[moment, ruled]

        def pull_back(on_values: Array) -> Array:
            on_amplitudes = np.einsum("txn,txn->tn", on_values, terms.shapes)
            on_moments = np.zeros_like(moments)
            for moment, ruled, weights, _ in reversed(self._rules):
                on_totals = on_amplitudes[ruled] / moments[moment, ruled]
                on_integrals = weights.T @ on_totals
                on_amplitudes -= on_integrals * moments[moment]
                on_integrals[ruled] += on_totals
                on_moments[moment] -= on_integrals * amplitudes
            on_values *= amplitudes[:, None]
            return terms.pull_back(on_amplitudes, on_values, on_moments)

        return Normalised(terms.shapes * amplitudes[:, None], terms, pull_back)

    def node_values(self, theta: Array) -> tuple[Array, Array, Callable[[Array], Array]]:
        """For theta (n, d): the flavours (n, flavours × nodes), which rows are allowed, and the pull-back.

        The terms of one flavour must share their nodes.
        """
        values, terms, pull_back = self.normalised(theta.T)
        nodes, count = values.shape[1:]
        if len(values) > len(INPUT_FLAVOURS):
            values = self._mixing @ values.reshape(len(values), -1)

        def pull_back_flavours(weights: Array) -> Array:
            return pull_back(weights.T.reshape(-1, nodes, count)[self._flavours]).T

        return values.reshape(-1, count).T, terms.allowed(), pull_back_flavours
