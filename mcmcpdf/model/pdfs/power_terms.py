"""Terms of the form A x^B (1-x)^C times a polynomial; `card.pdfs.Term` lists the polynomials."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import digamma, gammaln

from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.card.input_pdfs import valence_terms
from mcmcpdf.card.pdfs import SUM_RULE, PowerLawPdfs, Term
from mcmcpdf.model.pdfs.expressions import Expressions
from mcmcpdf.model.pdfs.form import LOWEST_EXPONENT, Form, PolynomialCoefficients, PullBack, Shapes
from mcmcpdf.model.pdfs.quadrature import FOR_ANY_EXPONENTS, TanhSinh

_A, _B, _C, _POLYNOMIAL = 0, 1, 2, 3  # rows of a term's coefficients
_EXPONENTS = slice(_B, _C + 1)

# The beta functions of a polynomial's powers cancel, and each degree loses a factor of six in accuracy.
_HIGHEST_CLOSED_DEGREE = 10


def polynomial_parts(term: Term, root: Any) -> list[tuple[str, Any]]:
    """The term's polynomial as pairs of a coefficient and a function of `root` = √x, to be added up.

    `root` is an array for the functions' values, or a `Polynomial` for their power series.
    """
    if term.bernstein:
        degree = len(term.bernstein) - 1
        y = root if term.stretch == 1 else 1 - (1 - root) ** term.stretch
        return [
            (text, math.comb(degree, k) * y**k * (1 - y) ** (degree - k))
            for k, text in enumerate(term.bernstein)
        ]
    parts = [(text, root**power) for text, power in (("1", 0), (term.D, 2), (term.E, 4)) if text]
    return parts + [
        (text, Chebyshev.basis(k)(1 - 2 * root)) for k, text in enumerate(term.chebyshev, start=1)
    ]


@lru_cache(maxsize=256)
def _power_series(term: Term) -> list[Array]:
    """The coefficients of the powers of √x in each part of the term's polynomial."""
    return [polynomial.coef for _, polynomial in polynomial_parts(term, Polynomial([0.0, 1.0]))]


def _terms(card: Card) -> list[Term]:
    """Each summand's term."""
    assert isinstance(card.pdfs, PowerLawPdfs)
    terms = card.pdfs.terms()
    return [terms[summand.term] for summand in card.pdfs.summands]


class BetaMoments:
    """Moments in closed form, from ∫ x^(a-1) (1-x)^C dx = Γ(a) Γ(C+1) / Γ(a+C+1).

    `needed` lists the moments of each term that are computed; the others are zero.
    """

    def __init__(self, terms: list[Term], needed: Sequence[tuple[int, ...]], width: int) -> None:
        # One piece for each moment, term, part of its polynomial and power of √x. They share beta functions.
        pieces = [
            (moment, index, part, moment + half_power / 2, size)
            for index, term in enumerate(terms)
            for part, series in enumerate(_power_series(term))
            for moment in needed[index]
            for half_power, size in enumerate(series)
            if size
        ]
        betas = sorted({(index, power) for _, index, _, power, _ in pieces})
        self.terms = np.array([index for index, _ in betas])
        self.powers = np.array([[power] for _, power in betas])
        self.sizes = np.zeros((2, len(terms), width, len(betas)))
        for moment, index, part, power, size in pieces:
            self.sizes[moment, index, part, betas.index((index, power))] = size

    def evaluate(self, coefficients: Array) -> tuple[Array, PullBack]:
        """The moments, and their pull-back to the coefficients (terms, rows, n)."""
        first = coefficients[self.terms, _B] + self.powers
        second = coefficients[:, _C] + 1
        total = first + second[self.terms]
        betas = np.exp(gammaln(first) + gammaln(second)[self.terms] - gammaln(total))
        polynomial = coefficients[:, _POLYNOMIAL:]

        def by_part(values: Array) -> Array:
            return np.tensordot(self.sizes, values, 1)

        integrals = by_part(betas)

        def pull_back(weights: Array) -> Array:
            gradient = np.zeros_like(coefficients)
            gradient[:, _POLYNOMIAL:] = np.einsum("mtn,mtjn->tjn", weights, integrals)
            common = digamma(total)
            for row, own in ((_B, digamma(first)), (_C, digamma(second)[self.terms])):
                gradient[:, row] = np.einsum(
                    "mtn,tjn,mtjn->tn", weights, polynomial, by_part(betas * (own - common))
                )
            return gradient

        return np.einsum("tjn,mtjn->mtn", polynomial, integrals), pull_back


class PowerForm(Form):
    """The terms that a card lists."""

    def __init__(self, card: Card, names: Sequence[str], x: Array, dtype: type) -> None:
        super().__init__(card, names, x, dtype)
        assert isinstance(card.pdfs, PowerLawPdfs)
        self._card, self._names, terms = card, names, _terms(card)
        parts = [polynomial_parts(term, np.sqrt(nodes)) for term, nodes in zip(terms, x, strict=True)]
        width = max(map(len, parts))
        texts: list[str] = []
        self.basis: Array = np.zeros((*x.shape, width), dtype)
        for term, own, basis in zip(terms, parts, self.basis, strict=True):
            texts += ["0" if term.A == SUM_RULE else term.A, term.B, term.C]
            texts += [text for text, _ in own] + ["0"] * (width - len(own))
            basis[:, : len(own)] = np.transpose([values for _, values in own])
        self.expressions = Expressions(texts, names, card.fixed, dtype)
        self.logarithms: Array = np.stack([np.log(x), np.log1p(-x)], axis=2).astype(dtype)
        summands, lowest = card.pdfs.summands, card.pdfs.lowest_exponents()
        self.lowest = np.array([list(lowest[summand.term].values()) for summand in summands])[..., None]
        if self.quadrature_rule(card) is None:
            valence = valence_terms(summands, card.pdfs.flavours)
            needed = [() if each.in_ratio else (0, 1) if each.term in valence else (1,) for each in summands]
            self.betas = BetaMoments(terms, needed, width)

    @classmethod
    def quadrature_rule(cls, card: Card) -> TanhSinh | None:
        """Beta functions serve for polynomials of low degree in √x."""
        is_closed = all(
            term.stretch == 1 and max(len(term.chebyshev), len(term.bernstein) - 1) <= _HIGHEST_CLOSED_DEGREE
            for term in _terms(card)
        )
        return None if is_closed else FOR_ANY_EXPONENTS

    def _coefficients(self, theta: Array) -> tuple[Array, PullBack]:
        """(summands, rows, n)."""
        flat, pull_back = self.expressions.evaluate(theta)
        shape = (self._summands, _POLYNOMIAL + self.basis.shape[2], theta.shape[1])
        return flat.reshape(shape), lambda gradient: pull_back(gradient.reshape(flat.shape))

    def evaluate(self, theta: Array) -> Shapes:
        coefficients, pull_back_coefficients = self._coefficients(theta)
        exponents = coefficients[:, _EXPONENTS]
        powers = self.logarithms @ exponents
        np.exp(np.maximum(powers, LOWEST_EXPONENT, out=powers), out=powers)
        shapes = self.basis @ coefficients[:, _POLYNOMIAL:]
        shapes *= powers

        def pull_back(on_amplitudes: Array, on_shapes: Array) -> Array:
            gradient = np.empty_like(coefficients)
            gradient[:, _A] = on_amplitudes
            np.matmul(self.logarithms.mT, on_shapes * shapes, out=gradient[:, _EXPONENTS])
            on_shapes *= powers
            np.matmul(self.basis.mT, on_shapes, out=gradient[:, _POLYNOMIAL:])
            return pull_back_coefficients(gradient)

        def allowed(_: Array) -> Array:
            return np.logical_and.reduce(exponents > self.lowest, axis=(0, 1))

        return Shapes(coefficients[:, _A], shapes, allowed, pull_back)

    def moments(self, theta: Array) -> tuple[Array, PullBack]:
        coefficients, pull_back_coefficients = self._coefficients(theta)
        moments, pull_back = self.betas.evaluate(coefficients)
        return moments, lambda weights: pull_back_coefficients(pull_back(weights))

    def support(self) -> tuple[Array, Array]:
        """The bounds that follow from the lowest exponents, where an exponent depends on one parameter."""
        rows = np.arange(len(self.expressions.offset)).reshape(self._summands, -1)[:, _EXPONENTS].ravel()
        rooms = self.lowest.ravel() - self.expressions.offset[rows, 0]
        lower, upper = super().support()
        for slope, room in zip(self.expressions.slopes[rows], rooms, strict=True):
            if np.count_nonzero(slope) == 1:
                index = np.flatnonzero(slope)[0]
                if slope[index] > 0:
                    lower[index] = max(lower[index], room / slope[index])
                else:
                    upper[index] = min(upper[index], room / slope[index])
        return lower, upper

    def linear_coefficients(self) -> tuple[PolynomialCoefficients, ...]:
        """d̄/ū has none, since the flavours are not linear in it."""
        card, summands = self._card, self._card.pdfs.summands
        used = card.pdfs.used_parameters() | card.theory.used_parameters()
        curved = self.expressions.curved_names
        blocks = []
        for term in dict.fromkeys(summand.term for summand in summands if not summand.in_ratio):
            keys = tuple(f"{term}.{key}" for key in ("D", "E", "chebyshev.", "bernstein."))
            inside = {name for place, names in used.items() if place.startswith(keys) for name in names}
            outside = {name for place, names in used.items() if not place.startswith(keys) for name in names}
            own = inside - outside - curved
            if columns := [index for index, name in enumerate(self._names) if name in own]:
                rows = [row for row, summand in enumerate(summands) if summand.term == term]
                blocks.append(PolynomialCoefficients(np.array(rows), np.array(columns)))
        return tuple(blocks)


def multiplied(
    powers: Shapes, factors: Array, pull_back_factors: PullBack, powers_vary: bool = True
) -> Shapes:
    """Terms times `factors` (summands, nodes, n). Unless `powers_vary`, only the factors have a gradient."""

    def pull_back(on_amplitudes: Array, on_shapes: Array) -> Array:
        gradient = pull_back_factors(on_shapes * powers.shapes)
        return gradient + powers.pull_back(on_amplitudes, on_shapes * factors) if powers_vary else gradient

    return Shapes(powers.amplitudes, powers.shapes * factors, powers.allowed, pull_back)
