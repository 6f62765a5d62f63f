"""From a set's grids to its rows in the operator."""

from collections.abc import Mapping, Sequence

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.theory import VARIABLE_SETTINGS, TheorySettings
from mcmcpdf.data.dataset import GridFile, GridProcess
from mcmcpdf.errors import InputError
from mcmcpdf.theory.hadronic.compression import compress
from mcmcpdf.theory.hadronic.folding import QuadraticForms
from mcmcpdf.theory.hadronic.pineappl_grids import PartonicGrid, Term
from mcmcpdf.theory.operator.quadratic import HadronicSet
from mcmcpdf.theory.qcd.evolution import Evolution


class CrossSections:
    """The chosen bins of a set: those of its first operand, then those of a ratio's or asymmetry's second."""

    def __init__(
        self, process: GridProcess, rows: Array, settings: TheorySettings, fixed: Mapping[str, float]
    ) -> None:
        """Reads the grids, and refuses what contradicts `settings`, whose `fixed` parameters are given."""
        settings = settings.model_copy(
            update={
                key: fixed.get(getattr(settings, key), getattr(settings, key)) for key in VARIABLE_SETTINGS
            }
        )
        points = len(process.factors)
        operands = [
            _read_operand(
                files, rows, points, settings, may_be_total=process.operation == "ratio" and index == 1
            )
            for index, files in enumerate(process.operands)
        ]
        if process.operation == "sum":
            operands = [
                [[term for terms in summands for term in terms] for summands in zip(*operands, strict=True)]
            ]
        self.terms = [terms for operand in operands for terms in operand]
        self.repeats = np.concatenate(
            [np.full(len(operand), len(rows) // len(operand)) for operand in operands]
        )

    @property
    def smallest_x(self) -> float:
        return min(
            (float(x.min()) for terms in self.terms for term in terms for x in (term.x1, term.x2)),
            default=1.0,
        )

    def fold(self, evolution: Evolution) -> HadronicSet:
        """The cross sections as quadratic forms in the input PDFs."""
        forms = QuadraticForms(self.terms, evolution)
        return HadronicSet(*compress(forms, evolution.grid.x, evolution.inputs), self.repeats)


def _read_operand(
    files: Sequence[GridFile], rows: Array, points: int, settings: TheorySettings, may_be_total: bool
) -> list[list[Term]]:
    grids = [PartonicGrid(file, settings) for file in files]
    bins = [(grid, index) for grid in grids for index in range(grid.bins)]
    if may_be_total and len(bins) == 1:
        rows = np.zeros(1, dtype=int)
    elif len(bins) != points:
        raise InputError(
            f"{', '.join(file.path for file in files)}: {len(bins)} bins for a set of {points} points"
        )
    return [list(grid.terms(index)) for grid, index in (bins[row] for row in rows)]
