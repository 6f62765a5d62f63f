"""Terms of the form A x^B (1-x)^C times a polynomial (H1 and ZEUS, arXiv:1506.06042, eq. 27)."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import digamma, gammaln

from mcmcpdf.arrays import Array
from mcmcpdf.card.network import NetworkPdfs
from mcmcpdf.card.pdfs import SUM_RULE, VALENCE, Pdfs, Term, lowest_exponents
from mcmcpdf.model.pdfs.expressions import Coefficients
from mcmcpdf.model.pdfs.terms import TermValues

_A, _B, _C, _POLYNOMIAL = 0, 1, 2, 3  # rows of a term's coefficients
_LOWEST_EXPONENT = -50.0  # keeps single precision clear of slow subnormal numbers


def _factors(term: Term) -> list[tuple[str, Polynomial]]:
    """The term's polynomial as (coefficient, polynomial in √x), starting with the constant 1."""
    factors = [("1", Polynomial([1.0]))]
    factors += [(text, Polynomial.basis(power)) for text, power in ((term.D, 2), (term.E, 4)) if text]
    argument = Polynomial([1.0, -2.0])
    return factors + [(text, Chebyshev.basis(k)(argument)) for k, text in enumerate(term.chebyshev, start=1)]


class BetaMoments:
    """Moments in closed form, from ∫ x^(a-1) (1-x)^C dx = Γ(a) Γ(C+1) / Γ(a+C+1)."""

    def __init__(self, polynomials: list[list[Polynomial]], valence: Array, width: int) -> None:
        # One piece for each moment, term, factor and power of √x. Pieces share their beta functions.
        pieces = [
            (moment, term, factor, moment + half_power / 2, size)
            for term, factors in enumerate(polynomials)
            for moment in ((0, 1) if valence[term] else (1,))
            for factor, polynomial in enumerate(factors)
            for half_power, size in enumerate(polynomial.coef)
            if size
        ]
        betas = sorted({(term, power) for _, term, _, power, _ in pieces})
        self._terms = np.array([term for term, _ in betas])
        self._powers = np.array([[power] for _, power in betas])
        self._sizes = np.zeros((2, len(polynomials), width, len(betas)))
        for moment, term, factor, power, size in pieces:
            self._sizes[moment, term, factor, betas.index((term, power))] = size

    def evaluate(self, coefficients: Array) -> tuple[Array, Callable[[Array, Array], None]]:
        """The moments, and a function that adds their pull-back to a gradient in the coefficients."""
        first = coefficients[self._terms, _B] + self._powers
        second = coefficients[:, _C] + 1
        total = first + second[self._terms]
        betas = np.exp(gammaln(first) + gammaln(second)[self._terms] - gammaln(total))
        polynomial = coefficients[:, _POLYNOMIAL:]

        def by_factor(values: Array) -> Array:
            return np.tensordot(self._sizes, values, 1)

        integrals = by_factor(betas)

        def add_pull_back(weights: Array, gradient: Array) -> None:
            gradient[:, _POLYNOMIAL:] += np.einsum("mtn,mtjn->tjn", weights, integrals)
            common = digamma(total)
            for row, own in ((_B, digamma(first)), (_C, digamma(second)[self._terms])):
                gradient[:, row] += np.einsum(
                    "mtn,tjn,mtjn->tn", weights, polynomial, by_factor(betas * (own - common))
                )

        return np.einsum("tjn,mtjn->mtn", polynomial, integrals), add_pull_back


class PowerTerms:
    """The card's terms at nodes `x` (terms, nodes).

    With `quadrature` (terms, 2, nodes), the moments are weighted sums over the nodes, not beta functions.
    """

    def __init__(
        self,
        pdfs: Pdfs | NetworkPdfs,
        names: Sequence[str],
        fixed: Mapping[str, float],
        x: Array,
        quadrature: Array | None = None,
        dtype: type = np.float64,
    ) -> None:
        flavours, terms = zip(*pdfs.terms().values(), strict=True)
        factors = [_factors(term) for term in terms]
        width = max(map(len, factors))
        texts: list[str] = []
        basis = np.zeros((*x.shape, width))
        for index, term in enumerate(terms):
            texts += ["0" if term.A == SUM_RULE else term.A, term.B, term.C]
            texts += [text for text, _ in factors[index]] + ["0"] * (width - len(factors[index]))
            for column, (_, polynomial) in enumerate(factors[index]):
                basis[index, :, column] = polynomial(np.sqrt(x[index]))
        self.coefficients = Coefficients(texts, names, fixed, dtype)
        valence = np.isin(flavours, VALENCE)
        self._lowest = np.array([list(lowest_exponents(flavour).values()) for flavour in flavours])[..., None]
        self._logarithms: Array = np.stack([np.log(x), np.log1p(-x)], axis=2).astype(dtype)
        self._basis: Array = basis.astype(dtype)
        self._quadrature: Array | None = None if quadrature is None else quadrature.astype(dtype)
        self._betas = BetaMoments([[polynomial for _, polynomial in row] for row in factors], valence, width)

    def evaluate(self, theta: Array) -> TermValues:
        flat, pull_back_coefficients = self.coefficients.evaluate(theta)
        coefficients = flat.reshape(len(self._basis), -1, theta.shape[1])
        exponents = coefficients[:, _B : _C + 1]
        powers = self._logarithms @ exponents
        np.exp(np.maximum(powers, _LOWEST_EXPONENT, out=powers), out=powers)
        shapes = self._basis @ coefficients[:, _POLYNOMIAL:]
        shapes *= powers
        if self._quadrature is None:
            moments, add_moments_pull_back = self._betas.evaluate(coefficients)
        else:
            moments = (self._quadrature @ shapes).transpose(1, 0, 2)

        def pull_back(on_amplitudes: Array, on_shapes: Array, on_moments: Array) -> Array:
            if self._quadrature is not None:
                on_shapes += self._quadrature.mT @ on_moments.transpose(1, 0, 2)
            gradient = np.empty_like(coefficients)
            gradient[:, _A] = on_amplitudes
            np.matmul(self._logarithms.mT, on_shapes * shapes, out=gradient[:, _B : _C + 1])
            on_shapes *= powers
            np.matmul(self._basis.mT, on_shapes, out=gradient[:, _POLYNOMIAL:])
            if self._quadrature is None:
                add_moments_pull_back(on_moments, gradient)
            return pull_back_coefficients(gradient.reshape(flat.shape))

        return TermValues(
            coefficients[:, _A],
            shapes,
            moments,
            lambda: np.logical_and.reduce(exponents > self._lowest, axis=(0, 1)),
            pull_back,
        )

    def support(self) -> tuple[Array, Array]:
        """The bounds on single parameters that follow from B > -1, valence B > 0 and C > 0."""
        count = self.coefficients.slopes.shape[1]
        shape = (len(self._basis), _POLYNOMIAL + self._basis.shape[2])
        slopes = self.coefficients.slopes.reshape(*shape, count)[:, _B : _C + 1].reshape(2 * shape[0], count)
        offsets = self.coefficients.offset.reshape(shape)[:, _B : _C + 1].ravel()
        lower, upper = np.full(count, -np.inf), np.full(count, np.inf)
        for slope, room in zip(slopes, self._lowest.ravel() - offsets, strict=True):
            if np.count_nonzero(slope) == 1:
                index = np.flatnonzero(slope)[0]
                if slope[index] > 0:
                    lower[index] = max(lower[index], room / slope[index])
                else:
                    upper[index] = min(upper[index], room / slope[index])
        return lower, upper
