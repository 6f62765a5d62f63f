"""Partonic weights folded with the evolution: a cross section becomes a form in the input PDFs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.theory.hadronic.terms import PARTONS, Term, derivatives
from mcmcpdf.theory.qcd.evolution import Evolution

# A hadron's partons that take part, and the interpolation (x, nodes) to their momentum fractions.
Leg = tuple[Array, Array]
# The index of a cross section, and one of its terms as a matrix between two legs.
Piece = tuple[int, Leg, Array, Leg]


class _Folding:
    """The terms of some cross sections, grouped by scale so that each scale is evolved to once."""

    def __init__(self, cross_sections: Sequence[Sequence[Term]], evolution: Evolution) -> None:
        self._evolution = evolution
        self._by_scale: dict[tuple[float, float], list[tuple[int, Term]]] = defaultdict(list)
        for index, terms in enumerate(cross_sections):
            for term in terms:
                self._by_scale[term.renormalisation_q2, term.factorisation_q2].append((index, term))
        self._interpolations: dict[bytes, Array] = {}

    def __iter__(self) -> Iterator[tuple[Array, Iterator[Piece]]]:
        """For each scale, the PDFs (partons, nodes, F) and the terms that use them."""
        qcd, grid = self._evolution.qcd, self._evolution.grid
        for (renormalisation_q2, factorisation_q2), terms in self._by_scale.items():
            pdfs = self._evolution.pdfs(PARTONS, factorisation_q2)
            nf = int(qcd.active_flavours(factorisation_q2))
            if any(term.missing_logs[1] for _, term in terms):
                pdfs = np.concatenate([pdfs, derivatives(pdfs, grid, nf)])
            alpha_s = float(qcd.running_alpha_s(renormalisation_q2))
            pieces = (self._piece(index, term.with_logarithms(nf), alpha_s) for index, term in terms)
            yield np.ascontiguousarray(pdfs), pieces

    def _piece(self, index: int, term: Term, alpha_s: float) -> Piece:
        partons1, matrix, partons2 = term.matrix(alpha_s**term.powers)
        return (
            index,
            (partons1, self._interpolation(term.x1)),
            matrix,
            (partons2, self._interpolation(term.x2)),
        )

    def _interpolation(self, x: Array) -> Array:
        if (key := x.tobytes()) not in self._interpolations:
            self._interpolations[key] = self._evolution.grid.interpolation(x)
        return self._interpolations[key]


def linear_rows(cross_sections: Sequence[Sequence[Term]], evolution: Evolution) -> Array:
    """The matrix (cross sections, F) for grids with one hadron."""
    result = np.zeros((len(cross_sections), evolution.size))
    for pdfs, pieces in _Folding(cross_sections, evolution):
        for index, (partons, to_x), weights, _ in pieces:
            result[index] += np.tensordot(weights.reshape(len(partons), len(to_x)) @ to_x, pdfs[partons])
    return result


class QuadraticForms:
    """σ_p(v) = vᵀ M_p v, with M_p symmetric and v the input's node values. No M_p is ever stored whole."""

    def __init__(self, cross_sections: Sequence[Sequence[Term]], evolution: Evolution) -> None:
        self.count, self._folding = len(cross_sections), _Folding(cross_sections, evolution)

    def times(self, inputs: Array) -> Array:
        """M_p @ inputs, of shape (forms, F, k), for inputs (F, k)."""
        result = np.zeros((self.count, *inputs.shape))
        for pdfs, pieces in self._folding:
            evolved = pdfs @ inputs
            for index, (partons1, to_x1), weights, (partons2, to_x2) in pieces:
                first, second = to_x1 @ evolved[partons1], to_x2 @ evolved[partons2]
                rows = np.zeros_like(evolved)
                rows[partons1] = to_x1.T @ (weights @ _flat(second)).reshape(first.shape)
                rows[partons2] += to_x2.T @ (weights.T @ _flat(first)).reshape(second.shape)
                result[index] += (_flat(rows).T @ _flat(pdfs)).T / 2
        return result

    def between(self, inputs: Array) -> Array:
        """inputsᵀ @ M_p @ inputs, of shape (forms, k, k)."""
        result = np.zeros((self.count, inputs.shape[1], inputs.shape[1]))
        for pdfs, pieces in self._folding:
            evolved = pdfs @ inputs
            for index, (partons1, to_x1), weights, (partons2, to_x2) in pieces:
                first, second = to_x1 @ evolved[partons1], to_x2 @ evolved[partons2]
                result[index] += _flat(first).T @ (weights @ _flat(second))
        return (result + result.mT) / 2


def _flat(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])
