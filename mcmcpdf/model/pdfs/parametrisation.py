"""From parameters to the input PDFs at a few nodes, with the sum rules imposed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.card.gaussian_process import GaussianProcessPdfs
from mcmcpdf.card.input_pdfs import InputPdfs, valence_terms
from mcmcpdf.card.network import NetworkPdfs
from mcmcpdf.card.pdfs import Pdfs
from mcmcpdf.model.pdfs.form import Form, PullBack
from mcmcpdf.model.pdfs.gaussian_process import ProcessForm
from mcmcpdf.model.pdfs.network import NetworkForm
from mcmcpdf.model.pdfs.plugins import PluginForm
from mcmcpdf.model.pdfs.power_terms import PowerForm
from mcmcpdf.model.pdfs.sum_rules import SumRules

_FORMS: dict[type[InputPdfs], type[Form]] = {
    Pdfs: PowerForm,
    NetworkPdfs: NetworkForm,
    GaussianProcessPdfs: ProcessForm,
}

LOWEST_RATIO = -0.5  # of d̄/ū; at -1, ū and d̄ would be infinite
_RATIO_X = np.linspace(1e-4, 0.98, 25) ** 2  # where it is checked, whatever the nodes are


class Terms(NamedTuple):
    """The summands with their sum rules imposed. Each is its amplitude times its shape."""

    amplitudes: Array  # (summands, n)
    shapes: Array  # (summands, nodes, n)
    moments: Array  # (2, summands, n): ∫ shape dx / x and ∫ shape dx; 0 if no sum rule needs it
    allowed: Callable[[], Array]  # (n,): where the posterior is not zero


class Values(NamedTuple):
    """x f at the nodes, and the pull-back of a gradient in them to theta (d, n), which may overwrite it."""

    values: Array
    terms: Terms
    pull_back: PullBack


def summand_flavours(card: Card) -> Array:
    """Each summand's index in `card.pdfs.flavours`."""
    flavours = card.pdfs.flavours
    return np.array([flavours.index(summand.flavour) for summand in card.pdfs.summands])


class Parametrisation:
    """The card's input PDFs at nodes `x` (flavours, nodes), for parameters `names`, computed in `dtype`.

    With `quadrature` (summands, 2, nodes), the sum rules take their moments as weighted sums of the shapes at
    these same nodes, which is quick but only as good as the weights. Otherwise the moments are exact: closed
    forms, or sums over further nodes, whose spacing `refinement` divides.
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
        summands, flavours = card.pdfs.summands, card.pdfs.flavours
        form = PluginForm if card.pdfs.plugins else _FORMS[type(card.pdfs)]
        self.summand_flavours = summand_flavours(card)
        self._nodes, x = x.shape[1], x[self.summand_flavours]
        if quadrature is None and (rule := form.quadrature_rule(card)):
            nodes, weights = rule.points(refinement)
            valence = valence_terms(summands, flavours)
            quadrature = np.zeros((len(x), 2, self._nodes + len(nodes)))
            quadrature[:, 0, self._nodes :] = np.outer([each.term in valence for each in summands], weights)
            quadrature[:, 1, self._nodes :] = weights * nodes
            x = np.hstack([x, np.tile(nodes, (len(x), 1))])
        self.quadrature: Array | None = None if quadrature is None else quadrature.astype(dtype)
        self.form = form(card, names, x, dtype)
        self.sum_rules = SumRules(card.pdfs, dtype)

        # The rows of the mixing are the flavours and then, if it is given, d̄/ū at the nodes of ū and of d̄.
        in_ratio = np.array([summand.in_ratio for summand in summands])
        shares = [summand.weight for summand in summands]
        mixing = np.equal.outer(range(len(flavours)), self.summand_flavours) * shares
        self.sea = [flavours.index("ubar"), flavours.index("dbar")] if in_ratio.any() else []
        mixing = np.vstack([mixing * ~in_ratio, mixing[self.sea] * in_ratio])
        self.mixing: Array | None = None if np.array_equal(mixing, np.eye(len(x))) else mixing.astype(dtype)
        self.ratio_check = form(card, names, np.tile(_RATIO_X, (len(x), 1)), dtype) if self.sea else None

    def normalised(self, theta: Array) -> Values:
        """Each summand's x f (summands, nodes, n) for theta (d, n), without its weight in its flavour."""
        amplitudes, all_shapes, allowed, pull_back_form = self.form.evaluate(theta)
        shapes, quadrature = all_shapes[:, : self._nodes], self.quadrature
        if quadrature is None:
            moments, pull_back_moments = self.form.moments(theta)
        else:
            moments = (quadrature @ all_shapes).transpose(1, 0, 2)
        self.sum_rules.impose(amplitudes, moments)

        def pull_back(on_values: Array) -> Array:
            on_amplitudes = np.einsum("txn,txn->tn", on_values, shapes)
            on_moments = self.sum_rules.pull_back(amplitudes, moments, on_amplitudes)
            on_values *= amplitudes[:, None]
            if quadrature is None:
                return pull_back_form(on_amplitudes, on_values) + pull_back_moments(on_moments)
            on_shapes = quadrature.mT @ on_moments.transpose(1, 0, 2)
            on_shapes[:, : self._nodes] += on_values
            return pull_back_form(on_amplitudes, on_shapes)

        terms = Terms(
            amplitudes, shapes, moments, lambda: allowed(amplitudes) & self._has_no_pole(theta, amplitudes)
        )
        return Values(shapes * amplitudes[:, None], terms, pull_back)

    def _has_no_pole(self, theta: Array, amplitudes: Array) -> Array | bool:
        """Whether d̄/ū stays above its limit, if the card gives it."""
        if self.ratio_check is None or self.mixing is None:
            return True
        ratio = np.einsum(
            "t,tn,txn->xn", self.mixing[-1], amplitudes, self.ratio_check.evaluate(theta).shapes
        )
        return (ratio > LOWEST_RATIO).all(axis=0)

    def evaluate(self, theta: Array) -> Values:
        """The flavours' x f (flavours, nodes, n) for theta (d, n)."""
        by_summand, mixing = self.normalised(theta), self.mixing
        if mixing is None:
            return by_summand
        values, pull_back_ratio = _mixed(mixing, by_summand.values), None
        if self.sea:
            values, pull_back_ratio = _divided_sea(values, self.sea)

        def pull_back(on_values: Array) -> Array:
            on_mixed = pull_back_ratio(on_values) if pull_back_ratio else on_values
            return by_summand.pull_back(_mixed(mixing.T, on_mixed))

        return Values(values, by_summand.terms, pull_back)

    def from_summands(self, values: Array) -> Array:
        """The flavours' x f for any summands' values, which the sum rules scale. It needs `quadrature`."""
        assert self.quadrature is not None
        amplitudes = np.ones((len(values), values.shape[2]))
        self.sum_rules.impose(amplitudes, (self.quadrature @ values).transpose(1, 0, 2))
        values = values * amplitudes[:, None]
        if self.mixing is not None:
            values = _mixed(self.mixing, values)
        return _divided_sea(values, self.sea)[0] if self.sea else values

    def node_values(self, theta: Array) -> tuple[Array, Array, PullBack]:
        """`evaluate` for theta (n, d): x f (n, flavours × nodes), the allowed rows, the pull-back."""
        values, terms, pull_back = self.evaluate(theta.T)

        def pull_back_rows(weights: Array) -> Array:
            return pull_back(np.array(weights.T, order="C").reshape(values.shape)).T

        return values.reshape(values.shape[0] * self._nodes, -1).T, terms.allowed(), pull_back_rows


def _mixed(matrix: Array, values: Array) -> Array:
    return (matrix @ values.reshape(len(values), -1)).reshape(len(matrix), *values.shape[1:])


def _divided_sea(mixed: Array, sea: list[int]) -> tuple[Array, PullBack]:
    """The flavours, from rows in which ū and d̄ both hold their mean m, followed by two rows of ρ = d̄/ū.

    ū = 2 m / (1 + ρ), and d̄ = 2 m - ū.
    """
    values, means, shares = mixed[:-2], mixed[sea], 2 / (1 + mixed[-2:])
    slopes = means * shares**2 / 2
    slopes[0] *= -1
    shares[1] = 2 - shares[1]
    values[sea] = means * shares

    def pull_back(on_values: Array) -> Array:
        on_sea = on_values[sea]
        on_values[sea] = on_sea * shares
        return np.concatenate([on_values, on_sea * slopes])

    return values, pull_back
