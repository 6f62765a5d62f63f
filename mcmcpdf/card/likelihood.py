"""The `likelihood` section of the run card."""

from typing import Literal

from mcmcpdf.card.section import Section


class LikelihoodSettings(Section):
    """`errors` is about each point's own errors, `normalisation` about the multiplicative correlated ones."""

    errors: Literal["scaled", "fixed"] = "scaled"
    normalisation: Literal["fitted", "offset", "t0"] = "fitted"

    def used_parameters(self) -> dict[str, set[str]]:
        return {}
