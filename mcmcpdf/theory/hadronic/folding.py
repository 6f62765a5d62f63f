"""Partonic weights folded with the evolution: each cross section becomes a quadratic form in the input."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.theory.flavours import FlavourMap, combination
from mcmcpdf.theory.hadronic.pineappl_grids import PARTONS, Term
from mcmcpdf.theory.qcd.constants import beta_coefficients
from mcmcpdf.theory.qcd.evolution import Evolution
from mcmcpdf.theory.qcd.splitting import splitting_matrices

_FROM_CHANNELS = np.array([combination(parton) for parton in PARTONS])

# A hadron's partons that take part, and the interpolation (x, nodes) to their momentum fractions.
Leg = tuple[Array, Array]


class QuadraticForms:
    """σ_p(v) = vᵀ M_p v, with M_p symmetric and v the input's node values. No M_p is ever stored whole."""

    def __init__(self, cross_sections: Sequence[Sequence[Term]], evolution: Evolution) -> None:
        self.count, self._evolution = len(cross_sections), evolution
        self._by_scale: dict[tuple[float, float], list[tuple[int, Term]]] = defaultdict(list)
        for index, terms in enumerate(cross_sections):
            for term in terms:
                self._by_scale[term.renormalisation_q2, term.factorisation_q2].append((index, term))
        self._interpolations: dict[bytes, Array] = {}

    def times(self, inputs: Array) -> Array:
        """M_p @ inputs, of shape (forms, F, k), for inputs (F, k)."""
        result = np.zeros((self.count, *inputs.shape))
        for pdfs, pieces in self._scales():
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
        for pdfs, pieces in self._scales():
            evolved = pdfs @ inputs
            for index, (partons1, to_x1), weights, (partons2, to_x2) in pieces:
                first, second = to_x1 @ evolved[partons1], to_x2 @ evolved[partons2]
                result[index] += _flat(first).T @ (weights @ _flat(second))
        return (result + result.mT) / 2

    def _scales(self) -> Iterator[tuple[Array, Iterator[tuple[int, Leg, Array, Leg]]]]:
        """For each scale, the PDFs (partons, nodes, F) and the terms that use them.

        Where scale logarithms are missing, the PDFs' derivatives P⁽⁰⁾ ⊗ f follow as further partons.
        """
        qcd, grid = self._evolution.qcd, self._evolution.grid
        for (renormalisation_q2, factorisation_q2), terms in self._by_scale.items():
            pdfs = self._evolution.pdfs(PARTONS, factorisation_q2)
            nf = int(qcd.active_flavours(factorisation_q2))
            if any(term.missing_logs[1] for _, term in terms):
                splitting = FlavourMap.from_sectors(nf, *splitting_matrices(grid, nf, 0))
                derivatives = splitting.push(np.tensordot(np.linalg.inv(_FROM_CHANNELS), pdfs.mT, 1))
                pdfs = np.concatenate([pdfs, np.tensordot(_FROM_CHANNELS, derivatives, 1).mT])
            alpha_s = float(qcd.running_alpha_s(renormalisation_q2))
            yield (
                np.ascontiguousarray(pdfs),
                ((index, *self._piece(term, alpha_s, nf)) for index, term in terms),
            )

    def _piece(self, term: Term, alpha_s: float, nf: int) -> tuple[Leg, Array, Leg]:
        """The term as one matrix between (parton, x1) and (parton, x2)."""
        luminosities = _with_scale_logarithms(term, alpha_s / (4 * math.pi), nf)
        partons1, partons2 = (np.flatnonzero(luminosities.any(axis=axes)) for axes in ((0, 2), (0, 1)))
        couplings = luminosities[:, partons1][:, :, partons2] * alpha_s ** term.powers[:, None, None]
        weights = np.tensordot(couplings, term.weights, (0, 0)).swapaxes(1, 2)
        matrix = weights.reshape(len(partons1) * len(term.x1), len(partons2) * len(term.x2))
        return (partons1, self._interpolation(term.x1)), matrix, (partons2, self._interpolation(term.x2))

    def _interpolation(self, x: Array) -> Array:
        if (key := x.tobytes()) not in self._interpolations:
            self._interpolations[key] = self._evolution.grid.interpolation(x)
        return self._interpolations[key]


def _with_scale_logarithms(term: Term, a: float, nf: int) -> Array:
    """The luminosities of a leading-order term of order α_sᵖ, with the NLO logarithms that its grid lacks.

    They follow from scale independence (Carli et al., arXiv:0911.2985): with a = α_s(μ_R) / 4π, f₁ f₂ becomes
    (1 + p β₀ a ln ξ_R²) f₁ f₂ - a ln ξ_F² [(P⁽⁰⁾ ⊗ f₁) f₂ + f₁ (P⁽⁰⁾ ⊗ f₂)].
    """
    renormalisation, factorisation = term.missing_logs
    running = 1 + term.powers[:, None, None] * beta_coefficients(nf, 1)[0] * a * renormalisation
    evolving = -a * factorisation * term.luminosities
    return np.block([[running * term.luminosities, evolving], [evolving, np.zeros_like(evolving)]])


def _flat(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])
