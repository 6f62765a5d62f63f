"""The number and momentum sum rules, each of which fixes the amplitude of one term."""

from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.flavours import NUMBER_SUMS
from mcmcpdf.card.input_pdfs import MOMENTUM, InputPdfs, sum_rule_weights


class Stage(NamedTuple):
    """Rules on one moment M. Each sets A[ruled] M[ruled] = total - Σ weights A M."""

    moment: int
    ruled: Array  # summands
    weights: Array  # (ruled, summands)
    totals: Array  # (ruled, 1)


class SumRules:
    """The number sums come first, since the momentum sum depends on the amplitudes that they fix."""

    def __init__(self, pdfs: InputPdfs, dtype: type) -> None:
        summands = pdfs.summands
        counts = sum_rule_weights(summands, pdfs.flavours)
        terms = [summand.term for summand in summands]
        self.stages: list[Stage] = []
        for moment, totals in enumerate((NUMBER_SUMS, {MOMENTUM: 1.0})):
            ruled = {row: summand.rule for row, summand in enumerate(summands) if summand.rule in totals}
            weights, targets = np.zeros((len(ruled), len(terms))), np.zeros((len(ruled), 1))
            for index, (row, rule) in enumerate(ruled.items()):
                own = counts[rule][terms[row]]
                targets[index] = totals[rule] / own
                for term in counts[rule].keys() - {terms[row]}:
                    # All summands of a term have the same integrals, so the first stands for them.
                    weights[index, terms.index(term)] = counts[rule][term] / own
            if ruled:
                self.stages.append(
                    Stage(moment, np.array(list(ruled)), weights.astype(dtype), targets.astype(dtype))
                )

    def impose(self, amplitudes: Array, moments: Array) -> None:
        """Overwrite the ruled `amplitudes` (summands, n), given the shapes' `moments` (2, summands, n)."""
        for moment, ruled, weights, totals in self.stages:
            amplitudes[ruled] = (totals - weights @ (amplitudes * moments[moment])) / moments[moment, ruled]

    def pull_back(self, amplitudes: Array, moments: Array, on_amplitudes: Array) -> Array:
        """The gradient in the moments. `on_amplitudes` gains what the others do through the ruled ones."""
        on_moments = np.zeros_like(moments)
        for moment, ruled, weights, _ in reversed(self.stages):
            on_totals = on_amplitudes[ruled] / moments[moment, ruled]
            on_integrals = weights.T @ on_totals
            on_amplitudes -= on_integrals * moments[moment]
            on_integrals[ruled] += on_totals
            on_moments[moment] -= on_integrals * amplitudes
        return on_moments
