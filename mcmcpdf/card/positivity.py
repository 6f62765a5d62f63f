"""The `positivity` section of the run card: observables that the prior keeps from going negative."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from mcmcpdf.card.section import ONE_OR_MORE, Section

MAX_CONSTRAINED_POINTS = 2000

StructureFunction = Literal["F2", "FL", "F2_charm", "F2_bottom"]
Observable = Literal[
    StructureFunction, "g", "u", "d", "s", "c", "b", "ubar", "dbar", "sbar", "uv", "dv", "singlet"
]


class Constraint(Section):
    """Each observable at each x and each Q². The wall at zero has the width `tolerance` × (1 - x)³."""

    observables: Annotated[tuple[Observable, ...], ONE_OR_MORE, Field(min_length=1)]
    x: Annotated[tuple[Annotated[float, Field(ge=1e-6, le=0.95)], ...], ONE_OR_MORE, Field(min_length=1)]
    q2: Annotated[tuple[PositiveFloat, ...], ONE_OR_MORE, Field(min_length=1)]
    tolerance: float = Field(default=1e-3, ge=1e-6, le=1)

    @property
    def points(self) -> int:
        """How many values it constrains."""
        return len(self.observables) * len(self.x) * len(self.q2)


Constraints = Annotated[tuple[Constraint, ...], ONE_OR_MORE]
