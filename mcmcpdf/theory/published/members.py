"""Each member's predictions for a card's data."""

from dataclasses import dataclass

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.theory import TheorySettings
from mcmcpdf.data import Data
from mcmcpdf.data.dataset import DisProcess, GridProcess
from mcmcpdf.theory.dis.matrix import dis_matrix
from mcmcpdf.theory.hadronic.cross_sections import CrossSections
from mcmcpdf.theory.layout import Request, layout
from mcmcpdf.theory.limits import X_MARGIN, check_dis, check_settings
from mcmcpdf.theory.operator.combination import Combination
from mcmcpdf.theory.published.convolution import convolve
from mcmcpdf.theory.published.tabulated import Tabulated, TabulatedPartons
from mcmcpdf.theory.qcd.coupling import Qcd
from mcmcpdf.theory.xspace.grid import Grid

# Members whose α_s agrees at these Q² share their coupling.
_COMPARED_SCALES = np.array([4.0, 100.0, 1e4])


@dataclass(frozen=True, eq=False)
class MemberPredictions:
    """Cross sections and structure functions, and the step that takes their ratios and asymmetries."""

    rows: Array  # (members, rows)
    combination: Combination
    # If the scheme needed evolved PDFs: their largest relative distance from the table's.
    evolution_mismatch: float | None

    @property
    def values(self) -> Array:
        """(members, points), in the data's order and units."""
        return self.combination.apply(self.rows, np.empty((len(self.rows), 0)))[0]


def predict_members(settings: TheorySettings, data: Data, pdfs: Tabulated) -> MemberPredictions:
    """`settings` holds numbers only. Its α_s is used just to check FK tables, and its Q₀ not at all."""
    check_settings(settings, {})
    qcd = Qcd.from_settings(settings, {})
    dis = {
        index: each.process for index, each in enumerate(data.sets) if isinstance(each.process, DisProcess)
    }
    for index, process in dis.items():
        check_dis(data.sets[index], process, settings, qcd)

    rows: dict[int, Array] = {}
    mismatch = None
    for index, each in enumerate(data.sets):
        if isinstance(each.process, GridProcess):
            bins = CrossSections(each.process, each.rows, settings, any_scale=True)
            rows[index] = np.repeat(convolve(bins.terms, pdfs, qcd), bins.repeats, axis=0)
    for members in _sharing_alpha_s(pdfs) if dis else []:
        grid = Grid.reaching(X_MARGIN * min(data.sets[index].kinematics["x"].min() for index in dis))
        partons = TabulatedPartons(pdfs, members, qcd, grid)
        for index, process in dis.items():
            values = dis_matrix(process, data.sets[index].kinematics, settings, partons)
            rows.setdefault(index, np.empty((len(values), pdfs.members)))[:, members] = values
        if members[0] == 0:
            mismatch = partons.evolution_mismatch()
    combination = layout([Request.of(each) for each in data.sets], list(rows), settings)
    return MemberPredictions(np.vstack(list(rows.values())).T, combination, mismatch)


def _sharing_alpha_s(pdfs: Tabulated) -> list[Array]:
    couplings = np.broadcast_to(pdfs.alpha_s(_COMPARED_SCALES), (pdfs.members, len(_COMPARED_SCALES)))
    labels = np.unique(couplings, axis=0, return_inverse=True)[1].ravel()
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]
