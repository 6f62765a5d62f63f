"""The `parameters` section of the run card: a number fixes a parameter, a mapping frees it."""

import difflib
import keyword
import math
from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, PositiveFloat, model_validator

from mcmcpdf.card.section import Section

MAX_PARAMETERS = 1000
_FURTHEST_START = 1e6  # in widths of its prior

# Names that the card or the result file uses for something else.
_RESERVED = ("sum_rule", "chi2", "chain", "draw", "replica")


class Bell(NamedTuple):
    """A normal distribution of a parameter or, if `logarithmic`, of its logarithm."""

    centre: float
    width: float
    logarithmic: bool


class Distribution(Section):
    """The prior of one parameter."""

    @property
    def bell(self) -> Bell | None:
        """Its shape, or None if it is flat."""
        return None

    def distance(self, value: float) -> float:
        """From the centre, in widths."""
        if (bell := self.bell) is None:
            return 0.0
        return abs((math.log(value) if bell.logarithmic else value) - bell.centre) / bell.width


class Uniform(Distribution):
    """Flat between the parameter's bounds."""

    kind: Literal["uniform"]


class Normal(Distribution):
    """A normal distribution with standard deviation `sd`."""

    kind: Literal["normal"]
    mean: float
    sd: PositiveFloat

    @property
    def bell(self) -> Bell:
        return Bell(self.mean, self.sd, logarithmic=False)


class LogNormal(Distribution):
    """The parameter's logarithm is normal, with mean ln(median) and standard deviation sigma."""

    kind: Literal["log_normal"]
    median: PositiveFloat
    sigma: PositiveFloat

    @property
    def bell(self) -> Bell:
        return Bell(math.log(self.median), self.sigma, logarithmic=True)


class Parameter(Section):
    """A free parameter. Its prior is cut off at `min` and `max`."""

    start: float
    min: float | None = None
    max: float | None = None
    prior: Annotated[Uniform | Normal | LogNormal, Field(discriminator="kind")] = Uniform(kind="uniform")

    @model_validator(mode="after")
    def _start_is_allowed(self) -> Self:
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError(f"min {self.min} is not below max {self.max}")
        if self.min is not None and self.start < self.min:
            raise ValueError(f"start {self.start} is below min {self.min}")
        if self.max is not None and self.start > self.max:
            raise ValueError(f"start {self.start} is above max {self.max}")
        if isinstance(self.prior, LogNormal) and self.start <= 0:
            raise ValueError(f"a log-normal prior needs a positive start, not {self.start}")
        if not self.prior.distance(self.start) <= _FURTHEST_START:
            raise ValueError(
                f"start {self.start} lies over {_FURTHEST_START:,.0f} widths from its prior's centre"
            )
        return self


def check_usage(parameters: Mapping[str, float | Parameter], used: Mapping[str, set[str]]) -> None:
    """Raise a ValueError, which starts with the place, for a name that is unknown, unusable or unused."""
    if len(parameters) > MAX_PARAMETERS:
        raise ValueError(f"parameters: a card may have {MAX_PARAMETERS}, and this one has {len(parameters)}")
    for name in parameters:
        if not (name.isidentifier() and name.isascii()):
            raise ValueError(f"parameters.{name}: a name has ASCII letters, digits and _, and no digit first")
        if name in _RESERVED or keyword.iskeyword(name):
            raise ValueError(f"parameters.{name}: this name is reserved; write {name}_ or any other")
    for place, names in used.items():
        for name in sorted(names - parameters.keys()):
            nearest = difflib.get_close_matches(name, [*parameters, "sum_rule"], n=1)
            hint = f"; did you mean {nearest[0]}?" if nearest and nearest[0] != name else ""
            raise ValueError(f"{place}: {name} is not listed under parameters{hint}")
    in_use = set().union(*used.values())
    for name, parameter in parameters.items():
        if isinstance(parameter, Parameter) and name not in in_use:
            raise ValueError(
                f"parameters.{name}: nothing depends on this free parameter; fix it or remove it"
            )
