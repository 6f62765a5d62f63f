"""The base of every section of a run card."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Immutable, with no unknown keys and no NaN or infinite numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
