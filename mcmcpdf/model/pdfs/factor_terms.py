"""Power terms times any smooth factor, such as a network, with the sum rules by quadrature."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.card.pdfs import VALENCE
from mcmcpdf.model.pdfs.network import NetworkFactor
from mcmcpdf.model.pdfs.plugins import PluginFactor
from mcmcpdf.model.pdfs.power_terms import PowerTerms
from mcmcpdf.model.pdfs.terms import TermValues

# The step, and the smallest ln x. A network's exponents are bounded, so it needs less reach.
_NETWORK_RULE = (0.06, -50.0)
_PLUGIN_RULE = (0.05, -300.0)
_LARGEST_LOGIT = 18.0


class Factor(Protocol):
    def evaluate(self, theta: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The factors (terms, nodes, n) for theta (d, n), and the pull-back of weights on them."""


def tanh_sinh(step: float, lowest: float) -> tuple[Array, Array]:
    """Nodes and weights for ∫ dx / x from 0 to 1 (Takahasi and Mori, Publ. RIMS 9 (1974) 721)."""
    t = np.arange(np.arcsinh(lowest / np.pi), np.arcsinh(_LARGEST_LOGIT / np.pi), step)
    x = 1 / (1 + np.exp(-np.pi * np.sinh(t)))
    return x, step * np.pi * np.cosh(t) * (1 - x)


class FactorTerms:
    """Like PowerTerms. Without `quadrature`, the moments come from nodes of their own, after those of `x`.

    `refinement` divides their spacing.
    """

    def __init__(
        self,
        card: Card,
        names: Sequence[str],
        x: Array,
        quadrature: Array | None = None,
        dtype: type = np.float64,
        refinement: int = 1,
    ) -> None:
        self._nodes = x.shape[1]
        if quadrature is None:
            step, lowest = _NETWORK_RULE if card.network else _PLUGIN_RULE
            nodes, weights = tanh_sinh(step / refinement, lowest)
            valence = [flavour in VALENCE for flavour, _ in card.pdfs.terms().values()]
            quadrature = np.zeros((len(x), 2, self._nodes + len(nodes)))
            quadrature[:, 0, self._nodes :] = np.outer(valence, weights)
            quadrature[:, 1, self._nodes :] = weights * nodes
            x = np.hstack([x, np.tile(nodes, (len(x), 1))])
        self._quadrature: Array = quadrature.astype(dtype)
        self._powers = PowerTerms(card.pdfs, names, card.fixed, x, 0 * quadrature, dtype)
        self._factor: Factor = (
            NetworkFactor(card.network, x[0], dtype) if card.network else PluginFactor(card, names, x, dtype)
        )
        self._exponents_are_fixed = card.network is not None
        self.support = self._powers.support

    def evaluate(self, theta: Array) -> TermValues:
        powers = self._powers.evaluate(theta)
        factors, pull_back_factors = self._factor.evaluate(theta)
        shapes = powers.shapes * factors
        moments = (self._quadrature @ shapes).transpose(1, 0, 2)

        def pull_back(on_amplitudes: Array, on_shapes: Array, on_moments: Array) -> Array:
            weights = self._quadrature.mT @ on_moments.transpose(1, 0, 2)
            weights[:, : self._nodes] += on_shapes
            gradient = pull_back_factors(weights * powers.shapes)
            if not self._exponents_are_fixed:
                gradient += powers.pull_back(on_amplitudes, weights * factors, on_moments)
            return gradient

        return TermValues(powers.amplitudes, shapes[:, : self._nodes], moments, powers.allowed, pull_back)
