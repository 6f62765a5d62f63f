"""The `likelihood` section of the run card."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from mcmcpdf.card.parameters import LogNormal, Normal, Parameter
from mcmcpdf.card.section import Section
from mcmcpdf.card.switch import SWITCH

_SCALE_RANGE = (0.05, 50.0)
_LARGEST_SCORE = 3.5  # an offset of 1600 widths


class ErrorScales(Section):
    """All errors of a set are multiplied by a free factor, whose logarithm has the prior width `sigma`."""

    sigma: float = Field(default=0.5, ge=0.001, le=3)


class Offsets(Section):
    """Each set's normalisation is free, with a heavy-tailed prior.

    The width of the prior's core is in units of the smallest change of normalisation that the data resolve.
    """

    width: float = Field(default=0.2, ge=0.001, le=100)


class Outliers(Section):
    """Decorrelated residuals follow Student's t instead of a Gaussian."""

    degrees_of_freedom: float = Field(default=6, ge=1, le=1e6)


class LikelihoodSettings(Section):
    """`errors` is about each point's own errors, `normalisation` about the multiplicative correlated ones.

    `errors: t0` is NNPDF's χ²: statistical errors stay fixed, and all multiplicative ones scale with t0.
    """

    errors: Literal["scaled", "fixed", "t0"] = "scaled"
    normalisation: Literal["fitted", "offset", "t0"] = "fitted"
    error_scales: Annotated[ErrorScales | None, SWITCH] = None
    offsets: Annotated[Offsets | None, SWITCH] = None
    outliers: Annotated[Outliers | None, SWITCH] = None

    @model_validator(mode="before")
    @classmethod
    def _t0_covers_all_errors(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and str(given.get("errors")).strip().lower() == "t0"):
            return given
        if str(given.get("normalisation", "t0")).strip().lower() != "t0":
            raise ValueError("errors: t0 scales the correlated errors with t0 too; remove normalisation")
        return {"normalisation": "t0"} | given

    @property
    def allows_tension(self) -> bool:
        """Whether the likelihood makes room for data that disagree."""
        return bool(self.error_scales or self.offsets or self.outliers)

    def added_parameters(self, sets: int) -> dict[str, Parameter]:
        """The offsets and then the scales, numbered like the card's sets from 1."""
        added: dict[str, Parameter] = {}
        if self.offsets:
            prior = Normal(kind="normal", mean=0, sd=1)
            score = Parameter(start=0, min=-_LARGEST_SCORE, max=_LARGEST_SCORE, prior=prior)
            added |= {f"offset_{number}": score for number in range(1, sets + 1)}
        if self.error_scales:
            log_normal = LogNormal(kind="log_normal", median=1, sigma=self.error_scales.sigma)
            scale = Parameter(start=1, min=_SCALE_RANGE[0], max=_SCALE_RANGE[1], prior=log_normal)
            added |= {f"scale_{number}": scale for number in range(1, sets + 1)}
        return added
