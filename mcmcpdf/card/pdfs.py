"""The `pdfs` section of the run card: the input PDFs at the starting scale."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from mcmcpdf.card.expression import Expression, evaluate, names_in
from mcmcpdf.card.section import ONE_OR_MORE, Section

SUM_RULE = "sum_rule"
VALENCE = ("uv", "dv")


def lowest_exponents(flavour: str) -> dict[str, float]:
    """B must exceed this for the sum rules to converge, and C for the PDF to vanish at x = 1."""
    return {"B": 0.0 if flavour in VALENCE else -1.0, "C": 0.0}


class Factor(Section):
    """A Python function of x and of the arguments. The card holds only its name."""

    function: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,99}$")
    arguments: Annotated[tuple[Expression, ...], ONE_OR_MORE] = Field(default=(), max_length=50)


class Term(Section):
    """x f = A x^B (1-x)^C times 1 + D x + E x² or 1 + Σ_k chebyshev_k T_k(1 - 2√x), times any `factor`."""

    A: Expression
    B: Expression
    C: Expression
    D: Expression | None = None
    E: Expression | None = None
    chebyshev: Annotated[tuple[Expression, ...], ONE_OR_MORE] = Field(default=(), max_length=10)
    factor: Factor | None = None

    @field_validator("A", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return SUM_RULE if isinstance(value, str) and value.strip().lower() == SUM_RULE else value

    @model_validator(mode="after")
    def _one_polynomial(self) -> Self:
        if self.chebyshev and (self.D or self.E):
            raise ValueError("a term takes D and E, or chebyshev, but not both")
        return self

    def expressions(self) -> dict[str, str]:
        """Each expression by its key."""
        given = {
            "A": None if self.A == SUM_RULE else self.A,
            "B": self.B,
            "C": self.C,
            "D": self.D,
            "E": self.E,
        }
        given |= {f"chebyshev.{index}": entry for index, entry in enumerate(self.chebyshev)}
        arguments = self.factor.arguments if self.factor else ()
        given |= {f"factor.arguments.{index}": entry for index, entry in enumerate(arguments)}
        return {key: text for key, text in given.items() if text is not None}


Terms = Annotated[tuple[Term, ...], ONE_OR_MORE, Field(min_length=1, max_length=10)]


class Pdfs(Section):
    """Each flavour is one term or a sum of terms; s = sbar."""

    g: Terms
    uv: Terms
    dv: Terms
    ubar: Terms
    dbar: Terms
    s: Terms

    @field_validator("g", "uv", "dv", "ubar", "dbar", "s")
    @classmethod
    def _sum_rule_has_one_term(cls, terms: tuple[Term, ...], info: Any) -> tuple[Term, ...]:
        count = sum(term.A == SUM_RULE for term in terms)
        if count and info.field_name not in ("g", *VALENCE):
            raise ValueError(f"no sum rule fixes {info.field_name}: only g, uv and dv take A: {SUM_RULE}")
        if count > 1:
            raise ValueError(f"one sum rule fixes one term, but {count} have A: {SUM_RULE}")
        return terms

    def terms(self) -> dict[str, tuple[str, Term]]:
        """Each term with its flavour, by its place in the card."""
        return {
            f"pdfs.{flavour}" + (f".{index}" if len(terms) > 1 else ""): (flavour, term)
            for flavour, terms in self
            for index, term in enumerate(terms)
        }

    def used_parameters(self) -> dict[str, set[str]]:
        return {
            f"{place}.{key}": names_in(text)
            for place, (_, term) in self.terms().items()
            for key, text in term.expressions().items()
        }

    def check_start(self, values: Mapping[str, float]) -> None:
        """Raise a ValueError, which starts with the place, for values at which the posterior is zero."""
        numbers = {name: np.float64(value) for name, value in values.items()}
        for place, (flavour, term) in self.terms().items():
            for key, text in term.expressions().items():
                with np.errstate(all="ignore"):
                    value = evaluate(text, numbers)
                if not np.isfinite(value):
                    raise ValueError(f"{place}.{key}: {text} is not finite at the start values")
                if value <= (lowest := lowest_exponents(flavour).get(key, -np.inf)):
                    reason = "the sum rules to converge" if key == "B" else "the PDF to vanish at x = 1"
                    raise ValueError(
                        f"{place}.{key}: it starts at {value:g}, but must be above {lowest:g} for {reason}"
                    )
