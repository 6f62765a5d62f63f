"""Grids convolved with tabulated PDFs, which are taken at the grids' own nodes, as PineAPPL does."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from mcmcpdf.arrays import Array, chunks
from mcmcpdf.theory.hadronic.terms import Term, derivatives
from mcmcpdf.theory.published.tabulated import Tabulated, all_partons, scales_at_once
from mcmcpdf.theory.qcd.coupling import Qcd
from mcmcpdf.theory.xspace.grid import Grid


def convolve(cross_sections: Sequence[Sequence[Term]], pdfs: Tabulated, qcd: Qcd) -> Array:
    """(cross sections, members). `qcd` gives the number of flavours, for logarithms that a grid lacks."""
    result = np.zeros((len(cross_sections), pdfs.members))
    by_scale = defaultdict(list)
    for index, terms in enumerate(cross_sections):
        for term in terms:
            by_scale[term.factorisation_q2].append((index, term))
    terms = [term for each in cross_sections for term in each]
    if not terms:
        return result
    renormalisation = np.unique([term.renormalisation_q2 for term in terms])
    alpha_s = dict(zip(renormalisation.tolist(), pdfs.alpha_s(renormalisation).T, strict=True))
    x = np.unique(np.concatenate([nodes for term in terms for nodes in (term.x1, term.x2)]))
    # Derivatives are convolutions, which need the PDFs on the theory's own grid as well.
    grid = Grid.reaching(x[0]) if any(term.missing_logs[1] for term in terms) else None
    asked = x if grid is None else np.concatenate([x, grid.x])

    scales = np.array(sorted(by_scale))
    for part in chunks(len(scales), scales_at_once(pdfs, len(asked))):
        for q2, values in zip(scales[part].tolist(), all_partons(pdfs, asked, scales[part]), strict=True):
            nf, at_x = int(qcd.active_flavours(q2)), values[:, : len(x)]
            if grid is not None:
                slopes = grid.interpolation(x) @ derivatives(values[:, len(x) :], grid, nf)
                at_x = np.concatenate([at_x, slopes])
            for index, term in by_scale[q2]:
                result[index] += _one_term(
                    term.with_logarithms(nf), x, at_x, alpha_s[term.renormalisation_q2]
                )
    return result


def _one_term(term: Term, x: Array, pdfs: Array, alpha_s: Array) -> Array:
    """For PDFs (partons, x, members), and each member's α_s."""

    def leg(partons: Array, nodes: Array) -> Array:
        return pdfs[np.ix_(partons, np.searchsorted(x, nodes))].reshape(-1, pdfs.shape[2])

    def contract(couplings: Array) -> Array:
        partons1, matrix, partons2 = term.matrix(couplings)
        second = matrix @ leg(partons2, term.x2) if term.hadrons == 2 else matrix.sum(axis=1, keepdims=True)
        return np.sum(leg(partons1, term.x1) * second, axis=0)

    if np.ptp(alpha_s) == 0:
        return contract(alpha_s[0] ** term.powers)
    return np.sum(
        [alpha_s**power * contract(term.powers == power) for power in np.unique(term.powers)], axis=0
    )
