"""Whether the PDFs themselves have converged: each parameter can mix while a combination of them does not.

The values are those at the starting scale. They need no evolution, and those at any other are sums of them.
"""

from collections.abc import Sequence

import numpy as np

from mcmcpdf.analysis import Diagnostics, diagnose
from mcmcpdf.arrays import Array, chunks
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.studies.quantities import pdf_name

CHECKED_X = np.array([1e-4, 1e-3, 0.01, 0.1, 0.3, 0.6])

_LEAST_DRAWS = 200  # that thinning leaves of a chain: as many as a run's first round has
_LEAST_TOTAL = 32_000  # that it leaves of all chains
_ROWS = 2048  # evaluated at a time
_ROUNDING = 1e-6  # of single precision, in which the values are kept


def thinning(chains: int, draws: int, target_ess: float) -> int:
    """Of long chains only every so many draws are evaluated, which still leaves four times the ESS wanted."""
    return max(1, int(min(draws / _LEAST_DRAWS, chains * draws / max(_LEAST_TOTAL, 4 * target_ess))))


def pdf_value_names(posterior: Posterior) -> list[str]:
    """Each input flavour at each of CHECKED_X, written as `compare` takes them."""
    scale = posterior.card.theory.q0_squared
    flavours = posterior.card.pdfs.flavours
    return [pdf_name(flavour, x, scale) for flavour in flavours for x in CHECKED_X]


def pdf_values(posterior: Posterior, theta: Array) -> Array:
    """The values (names, chain, draw) for theta (chain, draw, d)."""
    rows = theta.reshape(-1, theta.shape[2])
    values = np.empty((len(pdf_value_names(posterior)), len(rows)), np.float32)
    with np.errstate(all="ignore"):
        for part in chunks(len(rows), _ROWS):
            values[:, part] = posterior.node_values(rows[part], CHECKED_X).T
    return values.reshape(len(values), *theta.shape[:2])


def diagnose_pdf_value(blocks: Sequence[Array]) -> Diagnostics | None:
    """For one value's blocks of chains; None if it hardly ever varies, as where a flavour is fixed."""
    samples = np.concatenate(blocks)
    ordered = np.sort(samples, None)
    if not len(ordered):
        return None
    low, high = ordered[[len(ordered) // 20, -1 - len(ordered) // 20]]
    return None if high - low <= _ROUNDING * abs(high) else diagnose(samples)
