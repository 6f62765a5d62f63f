"""The `pdfs` section of a card whose input PDFs are a neural network."""

from itertools import pairwise
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from mcmcpdf.card.flavours import DEFAULT_FLAVOURS
from mcmcpdf.card.input_pdfs import USUAL_RULES, Summand, chosen_flavours, in_flavour_order
from mcmcpdf.card.parameters import Parameter
from mcmcpdf.card.pdfs import SUM_RULE, PowerLawPdfs, Term
from mcmcpdf.card.section import ONE_OR_MORE, Section
from mcmcpdf.card.switch import KIND_SWITCH

MAX_WEIGHTS = 2000

_INPUTS = 2  # x and ln x
_BALANCE = "balance of sv"
_VALENCE = ("uv", "dv", "sv")
# So that outputs near 1 give PDFs of the usual size.
_AMPLITUDES = {"ubar": "0.15", "dbar": "0.15", "s": "0.15", "sv": "0.3", "c": "0.02"}
_LOWEST_B = {"valence": 0.25, "other": -0.7}  # below these, the quadrature misses part of a sum rule


class Exponents(Section):
    """The ranges from which each replica draws the exponents of x^B (1-x)^C. Training leaves them alone."""

    B: tuple[float, float]
    C: tuple[float, float]

    @model_validator(mode="after")
    def _are_ranges(self) -> Self:
        if not (self.B[0] <= self.B[1] <= 3 and 1 <= self.C[0] <= self.C[1] <= 30):
            raise ValueError("B and C are ranges [lowest, highest], with B at most 3 and C from 1 to 30")
        return self


class Network(Section):
    """`patience` counts the steps without a better validation χ² after which training stops."""

    hidden: Annotated[tuple[Annotated[int, Field(ge=1, le=200)], ...], ONE_OR_MORE] = Field(
        default=(16, 12), min_length=1, max_length=4
    )
    validation_fraction: float = Field(default=0.25, ge=0.05, le=0.9)
    patience: int = Field(default=400, ge=1, le=100_000)
    max_steps: int = Field(default=4000, ge=1, le=100_000)
    g: Exponents = Exponents(B=(-0.2, 0.3), C=(3, 8))
    uv: Exponents = Exponents(B=(0.4, 0.9), C=(2.5, 4))
    dv: Exponents = Exponents(B=(0.4, 0.9), C=(2.5, 5))
    sea: Exponents = Exponents(B=(-0.25, 0), C=(3, 9))
    strange_asymmetry: bool = False
    sv: Exponents = Exponents(B=(0.4, 0.9), C=(4, 9))
    charm: bool = False
    c: Exponents = Exponents(B=(-0.25, 0.1), C=(2, 6))

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.weights > MAX_WEIGHTS:
            raise ValueError(f"these hidden layers have {self.weights} weights; the limit is {MAX_WEIGHTS}")
        for flavour in self.outputs:
            lowest = _LOWEST_B["valence" if flavour in _VALENCE else "other"]
            if self.exponents(flavour).B[0] < lowest:
                raise ValueError(f"B of {flavour} must be at least {lowest} for accurate sum rules")
        return self

    @property
    def outputs(self) -> tuple[str, ...]:
        """What each output describes. With `sv` = s - s̄, the output `s` is the mean of s and s̄."""
        return DEFAULT_FLAVOURS + ("sv",) * self.strange_asymmetry + ("c",) * self.charm

    def exponents(self, flavour: str) -> Exponents:
        """The ranges of one output's exponents."""
        return getattr(self, flavour, self.sea)

    @property
    def layers(self) -> list[tuple[int, int]]:
        """The shape of each layer's matrix; its last column holds the biases."""
        return [(after, before + 1) for before, after in pairwise((_INPUTS, *self.hidden, len(self.outputs)))]

    @property
    def weights(self) -> int:
        """Their number, biases included."""
        return sum(rows * columns for rows, columns in self.layers)

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """Each exponent's range, by its name as a parameter."""
        return {f"{key}_{flavour}": ends for flavour in self.outputs for key, ends in self.exponents(flavour)}

    def added_parameters(self) -> dict[str, Parameter]:
        """The weights, layer by layer, and then the exponents. At their start every output is 1."""
        columns = self.layers[-1][1]
        biases = range(self.weights - 1, self.weights - 1 - len(self.outputs) * columns, -columns)
        zero, one = Parameter(start=0), Parameter(start=1)
        weights = {f"w{index}": one if index in biases else zero for index in range(self.weights)}
        return weights | {name: Parameter(start=sum(ends) / 2) for name, ends in self.ranges.items()}


class NetworkPdfs(PowerLawPdfs):
    """Each flavour is A x^B (1-x)^C times one output of the network.

    From s - s̄, the multiple of its own power law is taken that makes its integral vanish.
    """

    key: ClassVar[str] = "network"
    replicas_only: ClassVar[bool] = True
    usual_replicas: ClassVar[int] = 100

    network: Annotated[Network, KIND_SWITCH]

    @property
    def flavours(self) -> tuple[str, ...]:
        return chosen_flavours(self.network.strange_asymmetry, self.network.charm)

    def terms(self) -> dict[str, Term]:
        """A term that has an output's name is multiplied by that output."""
        terms = {
            name: Term(A=_AMPLITUDES.get(name, SUM_RULE), B=f"B_{name}", C=f"C_{name}")
            for name in self.network.outputs
        }
        if self.network.strange_asymmetry:
            terms[_BALANCE] = terms["sv"].model_copy(update={"A": SUM_RULE})
        return terms

    @property
    def summands(self) -> tuple[Summand, ...]:
        summands = [
            Summand(name, name, rule=USUAL_RULES.get(name)) for name in self.network.outputs if name != "sv"
        ]
        if self.network.strange_asymmetry:
            summands.append(Summand("s", "sbar"))
            for flavour, share in (("s", 0.5), ("sbar", -0.5)):
                summands += [Summand("sv", flavour, share), Summand(_BALANCE, flavour, share, "s")]
        return in_flavour_order(summands, self.flavours)

    def coefficients(self) -> dict[str, Parameter]:
        return self.network.added_parameters()
