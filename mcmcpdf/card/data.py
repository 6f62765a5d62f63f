"""The `data:` section: which measurements, and which of their points."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, PositiveFloat, field_validator, model_validator

from mcmcpdf.card.section import CardPath, Section
from mcmcpdf.files.text import quoted

MAX_SETS = 500

Name = Annotated[str, Field(min_length=1, max_length=200)]
KFactor = Annotated[PositiveFloat | CardPath, Field(union_mode="left_to_right")]

_DIS_KEYS = ("observable", "current", "lepton", "target", "flavour", "sqrt_s")


class Cuts(Section):
    """Inclusive limits for every deep-inelastic set. Q² and W² are in GeV²."""

    q2_min: float | None = None
    q2_max: float | None = None
    x_min: float | None = None
    x_max: float | None = None
    y_min: float | None = None
    y_max: float | None = None
    w2_min: float | None = None
    w2_max: float | None = None


class SetSettings(Section):
    """One measurement: a set of nnpdf-data by `name`, or a file or commondata folder by `path`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Name | None = None
    path: CardPath | None = None
    variant: Name | None = None
    cuts: dict[str, float] = Field(default_factory=dict)
    covariance: CardPath | None = None
    added_covariance: CardPath | None = None

    # What was measured, where the files do not say.
    observable: Literal["reduced", "differential", "F2"] | None = None
    current: Literal["NC", "CC"] | None = None
    lepton: Literal["e+", "e-", "mu+", "mu-"] | None = None
    target: Literal["proton", "deuteron", "deuteron/proton"] | None = None
    flavour: Literal["all", "charm", "bottom"] | None = None
    sqrt_s: PositiveFloat | None = None

    # Predictions from PineAPPL grids.
    grids: tuple[Annotated[tuple[Name, ...], Field(min_length=1)], ...] = ()
    operation: Literal["none", "sum", "ratio", "asymmetry"] | None = None
    k_factors: KFactor | dict[str, KFactor] | None = None

    @model_validator(mode="before")
    @classmethod
    def _expand_name(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"path" if "/" in given or "." in given else "name": given}
        return given

    @field_validator("grids", mode="before")
    @classmethod
    def _expand_grids(cls, given: Any) -> Any:
        operands = [given] if isinstance(given, str) else given
        if isinstance(operands, list):
            return [[operand] if isinstance(operand, str) else operand for operand in operands]
        return operands

    @field_validator("cuts")
    @classmethod
    def _check_cuts(cls, cuts: dict[str, float]) -> dict[str, float]:
        for key in cuts:
            if not key.lower().endswith(("_min", "_max")):
                raise ValueError(f"a cut is a variable's name with _min or _max, not {quoted(key)}")
        lowered = {key.lower(): limit for key, limit in cuts.items()}
        if len(lowered) < len(cuts):
            raise ValueError("a cut is given twice")
        return lowered

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.name is None and self.path is None:
            raise ValueError("a set needs a name or a path")
        if self.covariance and self.added_covariance:
            raise ValueError("give covariance or added_covariance, not both")
        if self.operation and not self.grids:
            raise ValueError("operation combines the entries of grids, which is not given")
        if len(self.grids) > 1 and not self.operation:
            raise ValueError("several entries in grids need an operation; to join their bins, write [[A, B]]")
        if self.grids and self.dis_keys:
            raise ValueError(f"{self.dis_keys[0]} has no meaning for a set computed from grids")
        return self

    @property
    def dis_keys(self) -> list[str]:
        """The keys given that describe a deep-inelastic observable."""
        return [key for key in _DIS_KEYS if getattr(self, key) is not None]


class DataSettings(Section):
    sets: Annotated[tuple[SetSettings, ...], Field(min_length=1, max_length=MAX_SETS)]
    cuts: Cuts = Cuts()
    grids: CardPath | None = None
