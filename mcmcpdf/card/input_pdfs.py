"""What every kind of `pdfs` section tells the rest of the program."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, NamedTuple

from mcmcpdf.card.flavours import DEFAULT_FLAVOURS, NUMBER_SUMS, input_flavours
from mcmcpdf.card.parameters import Parameter
from mcmcpdf.card.section import Section

MOMENTUM = "momentum"
USUAL_RULES = {"g": MOMENTUM, "uv": "u", "dv": "d"}  # the sum rule that fixes each flavour's size

# The keys that select a kind of `pdfs`. Without one, the section lists terms.
KIND_KEYS = ("gaussian_process", "lhapdf", "network")


class Summand(NamedTuple):
    """A term's share in one input flavour. A term that adds to several flavours has a summand in each.

    A term is an amplitude times a shape. `rule` names the sum rule that fixes the amplitude, if one does:
    `MOMENTUM`, or a quark for its number sum.
    """

    term: str
    flavour: str
    weight: float = 1.0
    rule: str | None = None
    in_ratio: bool = False  # the term is part of d̄/ū, which divides ū + d̄ between the two


class InputPdfs(Section):
    """A parametrisation, as the card describes it. `model.pdfs.form.Form` computes its terms."""

    # Which of `KIND_KEYS` selects this kind.
    key: ClassVar[str | None] = None
    # Whether its parameters have no prior, so that they can be trained on replicas but not sampled.
    replicas_only: ClassVar[bool] = False
    # The default of `replicas.count`, for a kind whose replicas are costly.
    usual_replicas: ClassVar[int | None] = None

    @property
    @abstractmethod
    def flavours(self) -> tuple[str, ...]:
        """The input flavours, by their names in `card.flavours` and in the order of all arrays."""

    @property
    @abstractmethod
    def summands(self) -> tuple[Summand, ...]:
        """What adds up to the flavours, in their order."""

    @property
    def plugins(self) -> tuple[str, ...]:
        """The names of the user's Python functions that it calls."""
        return ()

    def named_parameters(self) -> dict[str, Parameter]:
        """The free parameters that it adds to the card's and that have a meaning of their own."""
        return {}

    def coefficients(self) -> dict[str, Parameter]:
        """The free parameters that it adds and that mean nothing one by one, such as a network's weights."""
        return {}

    def used_parameters(self) -> dict[str, set[str]]:
        """The names that it takes from the card's `parameters`, by their place in the card."""
        return {}

    def small_x_parameters(self, flavour: str) -> tuple[str, ...]:
        """The parameters, free or fixed, that set a flavour's power of x as x → 0."""
        return ()

    def check_start(self, values: Mapping[str, float]) -> None:
        """Raise a ValueError, which starts with the place, for values at which the posterior is zero."""


def chosen_flavours(strange_asymmetry: bool, charm: bool) -> tuple[str, ...]:
    """The input flavours of a kind that has these two switches."""
    return DEFAULT_FLAVOURS + ("sbar",) * strange_asymmetry + ("c",) * charm


def in_flavour_order(summands: Iterable[Summand], flavours: Sequence[str]) -> tuple[Summand, ...]:
    """The summands, flavour after flavour."""
    return tuple(sorted(summands, key=lambda summand: flavours.index(summand.flavour)))


def sum_rule_weights(summands: Iterable[Summand], flavours: Sequence[str]) -> dict[str, dict[str, float]]:
    """For each sum rule, how often the integral of each term counts in it. Terms that cancel are left out."""
    rows = dict(zip(flavours, input_flavours(flavours), strict=True))
    weights: dict[str, dict[str, float]] = {rule: {} for rule in (*NUMBER_SUMS, MOMENTUM)}
    for term, flavour, weight, _, in_ratio in summands:
        for rule, by_term in weights.items():
            count = rows[flavour].momentum_weight if rule == MOMENTUM else rows[flavour].net(rule)
            by_term[term] = by_term.get(term, 0.0) + (0.0 if in_ratio else weight * count)
    return {
        rule: {term: weight for term, weight in by_term.items() if abs(weight) > 1e-9}
        for rule, by_term in weights.items()
    }


def valence_terms(summands: Iterable[Summand], flavours: Sequence[str]) -> set[str]:
    """The terms that count in a number sum, so that ∫ f dx itself must converge."""
    weights = sum_rule_weights(summands, flavours)
    return {term for quark in NUMBER_SUMS for term in weights[quark]}
