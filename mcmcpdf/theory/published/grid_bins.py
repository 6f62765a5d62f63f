"""The bins of a grid that belongs to no data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fspath

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.theory import TheorySettings
from mcmcpdf.data.dataset import GridFile
from mcmcpdf.theory.hadronic.pineappl_grids import PartonicGrid, Scales
from mcmcpdf.theory.published.convolution import convolve
from mcmcpdf.theory.published.tabulated import Tabulated
from mcmcpdf.theory.qcd.coupling import Qcd


@dataclass(frozen=True, eq=False)
class GridBins:
    """A grid's predictions, divided by its bins' widths as PineAPPL gives them."""

    limits: Array  # (bins, dimensions, 2)
    values: Array  # (scales, members, bins); NaN at scales for which the grid lacks the logarithms
    order: str  # the highest that the grid has, up to the theory's
    metadata: dict[str, str]


def grid_bins(
    path: str | PathLike[str], settings: TheorySettings, pdfs: Tabulated, scales: Sequence[Scales] = ((1, 1),)
) -> GridBins:
    """Convolve a grid with each member, for each pair of factors on μ_R and μ_F."""
    file = GridFile(fspath(path), np.ones(1), has_k_factors=True, path=fspath(path))
    grid, qcd = PartonicGrid(file, settings, any_scale=True), Qcd.from_settings(settings, {})
    values = np.full((len(scales), pdfs.members, grid.bins), np.nan)
    for result, (renormalisation, factorisation) in zip(values, scales, strict=True):
        if grid.can_vary(pair := (renormalisation, factorisation)):
            result[:] = convolve([grid.terms(index, pair) for index in range(grid.bins)], pdfs, qcd).T
    return GridBins(grid.limits, values, grid.order, grid.metadata)
