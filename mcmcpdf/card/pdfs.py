"""The `pdfs` section of a card that lists the terms of each input PDF."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import ConfigDict, Field, field_validator, model_validator

from mcmcpdf.card.combinations import NAMES, is_ratio, solve_for_flavours
from mcmcpdf.card.expression import Expression, evaluate, names_in
from mcmcpdf.card.flavours import NUMBER_SUMS
from mcmcpdf.card.input_pdfs import (
    KIND_KEYS,
    MOMENTUM,
    InputPdfs,
    Summand,
    in_flavour_order,
    sum_rule_weights,
    valence_terms,
)
from mcmcpdf.card.section import ONE_OR_MORE, Section

SUM_RULE = "sum_rule"
MAX_DEGREE = 16  # of a polynomial. The evolution's grid then gives the effect of its last term to 1e-3.

Coefficients = Annotated[tuple[Expression, ...], ONE_OR_MORE]


class Factor(Section):
    """A Python function of x and of the arguments. The card holds only its name."""

    function: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,99}$")
    arguments: Coefficients = Field(default=(), max_length=50)


class Term(Section):
    """x f = A x^B (1-x)^C times one of three polynomials, times any `factor`.

    - 1 + D x + E x² (H1 and ZEUS, arXiv:1506.06042)
    - 1 + Σ_k chebyshev_k T_k(1 - 2√x), from k = 1 (MSHT20, arXiv:2012.04684)
    - Σ_k bernstein_k (n choose k) y^k (1-y)^(n-k), from k = 0, with y = 1 - (1 - √x)^stretch
      (CT18, arXiv:1912.10053)
    """

    A: Expression
    B: Expression
    C: Expression
    D: Expression | None = None
    E: Expression | None = None
    chebyshev: Coefficients = Field(default=(), max_length=MAX_DEGREE)
    bernstein: Coefficients = Field(default=(), max_length=MAX_DEGREE + 1)
    stretch: float = Field(default=1.0, ge=1, le=10)
    factor: Factor | None = None

    @field_validator("A", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return SUM_RULE if isinstance(value, str) and value.strip().lower() == SUM_RULE else value

    @model_validator(mode="after")
    def _one_polynomial(self) -> Self:
        if sum(map(bool, (self.D or self.E, self.chebyshev, self.bernstein))) > 1:
            raise ValueError("a term takes D and E, or chebyshev, or bernstein, but only one of these")
        if self.stretch != 1 and not self.bernstein:
            raise ValueError("stretch belongs to bernstein, which is not given")
        return self

    def expressions(self) -> dict[str, str]:
        """Each expression by its key."""
        given = {key: getattr(self, key) for key in "ABCDE"} | ({"A": None} if self.A == SUM_RULE else {})
        lists = {
            "chebyshev": self.chebyshev,
            "bernstein": self.bernstein,
            "factor.arguments": self.factor.arguments if self.factor else (),
        }
        given |= {f"{key}.{index}": text for key, texts in lists.items() for index, text in enumerate(texts)}
        return {key: text for key, text in given.items() if text is not None}


class PowerLawPdfs(InputPdfs):
    """Input PDFs whose terms are `Term`s."""

    @abstractmethod
    def terms(self) -> dict[str, Term]:
        """Each term by the name that `summands` gives it."""

    def small_x_parameters(self, flavour: str) -> tuple[str, ...]:
        terms = self.terms()
        exponents = [terms[summand.term].B for summand in self.summands if summand.flavour == flavour]
        return tuple(sorted(set().union(*map(names_in, exponents))))

    def lowest_exponents(self) -> dict[str, dict[str, float]]:
        """What each term's B must exceed for the sum rules to converge, and its C to vanish at x = 1."""
        summands = self.summands
        valence = valence_terms(summands, self.flavours)
        return {
            term: dict.fromkeys("BC", -np.inf)
            if in_ratio
            else {"B": 0.0 if term in valence else -1.0, "C": 0.0}
            for term, *_, in_ratio in summands
        }


class Pdfs(PowerLawPdfs):
    """Each key is a flavour or a combination of flavours, and its value is one term or a sum of terms."""

    model_config = ConfigDict(extra="allow")

    __pydantic_extra__: dict[
        str, Annotated[tuple[Term, ...], ONE_OR_MORE, Field(min_length=1, max_length=10)]
    ]

    @classmethod
    def _valid_keys(cls, given: Mapping[Any, Any]) -> tuple[str, ...]:
        """The other kinds' keys never get here, and are listed so that a misspelling finds them."""
        combinations = (key for key in given if isinstance(key, str) and not key.isidentifier())
        return (*NAMES, *KIND_KEYS, *combinations)

    @property
    def _inputs(self) -> dict[str, dict[str, Term]]:
        """Each key's terms by their place in the card. Keys are sorted, so that their order means nothing."""
        return {
            key: {
                f"pdfs.{key}" + (f".{index}" if len(terms) > 1 else ""): term
                for index, term in enumerate(terms)
            }
            for key, terms in sorted(self.__pydantic_extra__.items())
        }

    @property
    def flavours(self) -> tuple[str, ...]:
        return solve_for_flavours(tuple(self._inputs))[0]

    def terms(self) -> dict[str, Term]:
        return {place: term for terms in self._inputs.values() for place, term in terms.items()}

    @property
    def summands(self) -> tuple[Summand, ...]:
        inputs = self._inputs
        flavours, shares = solve_for_flavours(tuple(inputs))
        summands = []
        for key, terms in inputs.items():
            in_ratio = is_ratio(key)
            for place, term in terms.items():
                rule = _rule_for(key, shares[key], flavours) if term.A == SUM_RULE else None
                summands += [
                    Summand(place, flavour, 1.0 if in_ratio else share, rule, in_ratio)
                    for flavour, share in shares[key].items()
                ]
        return in_flavour_order(summands, flavours)

    @model_validator(mode="after")
    def _check_sum_rules(self) -> Self:
        summands = self.summands
        for rule, counted in sum_rule_weights(summands, self.flavours).items():
            ruled = sorted({summand.term for summand in summands if summand.rule == rule})
            if len(ruled) > 1:
                raise ValueError(f"one sum rule fixes one term, but {' and '.join(ruled)} have A: {SUM_RULE}")
            if counted and NUMBER_SUMS.get(rule) == 0 and (not ruled or len(counted) == 1):
                raise ValueError(
                    f"∫({rule} - {rule}bar) must vanish: give `{rule} + {rule}bar`, and `{rule} - {rule}bar` "
                    f"as two terms, one of them with A: {SUM_RULE}"
                )
        return self

    @property
    def plugins(self) -> tuple[str, ...]:
        return tuple(term.factor.function for term in self.terms().values() if term.factor)

    def used_parameters(self) -> dict[str, set[str]]:
        return {
            f"{place}.{key}": names_in(text)
            for place, term in self.terms().items()
            for key, text in term.expressions().items()
        }

    def check_start(self, values: Mapping[str, float]) -> None:
        numbers = {name: np.float64(value) for name, value in values.items()}
        lowest_exponents = self.lowest_exponents()
        for place, term in self.terms().items():
            for key, text in term.expressions().items():
                with np.errstate(all="ignore"):
                    value = evaluate(text, numbers)
                if not np.isfinite(value):
                    raise ValueError(f"{place}.{key}: {text} is not finite at the start values")
                if value <= (lowest := lowest_exponents[place].get(key, -np.inf)):
                    reason = "the sum rules to converge" if key == "B" else "the PDF to vanish at x = 1"
                    if key == "B" and place.split(".")[1] in ("s", "sbar") and lowest == 0:
                        reason += "; for a rise at small x, give `s + sbar` and `s - sbar` instead"
                    raise ValueError(
                        f"{place}.{key}: it starts at {value:g}, but must be above {lowest:g} for {reason}"
                    )


def _rule_for(key: str, shares: Mapping[str, float], flavours: tuple[str, ...]) -> str:
    """The one sum rule that can fix a term of this key."""
    weights = sum_rule_weights((Summand(key, *share) for share in shares.items()), flavours)
    quarks = [quark for quark in NUMBER_SUMS if weights[quark]]
    if len(quarks) == 1:
        return quarks[0]
    if key == "g" and not quarks:
        return MOMENTUM
    raise ValueError(
        f"no sum rule fixes {key}: only g, and a key that holds one quark's valence such as uv or s - sbar, "
        f"take A: {SUM_RULE}"
    )
