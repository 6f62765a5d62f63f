"""The `pdfs` section of a card whose input PDFs are a neural network."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from mcmcpdf.card.parameters import Parameter
from mcmcpdf.card.pdfs import SUM_RULE, VALENCE, Pdfs, Term
from mcmcpdf.card.section import ONE_OR_MORE, Section
from mcmcpdf.card.switch import SWITCH

MAX_WEIGHTS = 2000
FLAVOURS = tuple(Pdfs.model_fields)

_INPUTS = 2  # x and ln x
_SEA_AMPLITUDE = "0.15"  # so that a network near 1 gives a sea of the usual size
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

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.weights > MAX_WEIGHTS:
            raise ValueError(f"these hidden layers have {self.weights} weights; the limit is {MAX_WEIGHTS}")
        for flavour in FLAVOURS:
            lowest = _LOWEST_B["valence" if flavour in VALENCE else "other"]
            if self.exponents(flavour).B[0] < lowest:
                raise ValueError(f"B of {flavour} must be at least {lowest} for accurate sum rules")
        return self

    def exponents(self, flavour: str) -> Exponents:
        return getattr(self, flavour, self.sea)

    @property
    def layers(self) -> list[tuple[int, int]]:
        """The shape of each layer's matrix; its last column holds the biases."""
        return [(after, before + 1) for before, after in pairwise((_INPUTS, *self.hidden, len(FLAVOURS)))]

    @property
    def weights(self) -> int:
        return sum(rows * columns for rows, columns in self.layers)

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """Each exponent's range, by its name as a parameter."""
        return {f"{key}_{flavour}": ends for flavour in FLAVOURS for key, ends in self.exponents(flavour)}

    def added_parameters(self) -> dict[str, Parameter]:
        """The weights, layer by layer, and then the exponents. At their start every output is 1."""
        columns = self.layers[-1][1]
        biases = range(self.weights - 1, self.weights - 1 - len(FLAVOURS) * columns, -columns)
        zero, one = Parameter(start=0), Parameter(start=1)
        weights = {f"w{index}": one if index in biases else zero for index in range(self.weights)}
        return weights | {name: Parameter(start=sum(ends) / 2) for name, ends in self.ranges.items()}


class NetworkPdfs(Section):
    """Each flavour is A x^B (1-x)^C times one output of the network."""

    network: Annotated[Network, SWITCH]

    def terms(self) -> dict[str, tuple[str, Term]]:
        return {
            f"pdfs.network.{flavour}": (flavour, Term(A=amplitude, B=f"B_{flavour}", C=f"C_{flavour}"))
            for flavour in FLAVOURS
            for amplitude in [SUM_RULE if flavour in ("g", *VALENCE) else _SEA_AMPLITUDE]
        }

    def used_parameters(self) -> dict[str, set[str]]:
        return {}

    def check_start(self, values: Mapping[str, float]) -> None:
        """The ranges of the exponents are checked already."""
