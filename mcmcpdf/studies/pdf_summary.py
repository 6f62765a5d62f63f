"""A fit or a run in terms of its PDFs, for cards whose parameters say little."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mcmcpdf.analysis import Interval
from mcmcpdf.arrays import Array
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.studies.ensemble import Ensemble
from mcmcpdf.studies.goodness import posterior_of
from mcmcpdf.studies.headline import told_by_pdfs
from mcmcpdf.studies.methods.intervals import hessian
from mcmcpdf.studies.pdf_bands import BAND_SAMPLES, PdfPoints, sample_band
from mcmcpdf.studies.prior_reach import PriorReach, prior_reach
from mcmcpdf.studies.quantities import Quantities

if TYPE_CHECKING:  # `fit` should not wait for HDF5.
    from mcmcpdf.store import StoredResult


@dataclass(frozen=True)
class PdfSummary:
    """The 68% band at a few points, and where the prior decides it."""

    points: PdfPoints
    band: Interval
    reach: PriorReach | None


def pdfs_of_fit(posterior: Posterior, fit: Fit) -> PdfSummary | None:
    """With Hessian errors, by linear propagation. None for a card with a few plain parameters."""
    if not told_by_pdfs(posterior):
        return None
    points = PdfPoints.for_tables(posterior)
    found = hessian(fit, Quantities(posterior, points.names))
    band = points.band(found.centre, found.lower[0], found.upper[0])
    return PdfSummary(points, band, prior_reach(Ensemble(posterior, fit.values), points.q2))


def pdfs_of_run(result: "StoredResult") -> PdfSummary | None:
    """From some of the chains or, without any, from the replicas, which have no prior. None likewise."""
    posterior, replicas = posterior_of(result), result.replicas
    if not told_by_pdfs(posterior):
        return None
    points = PdfPoints.for_tables(posterior)
    if result.chains:
        ensemble = Ensemble(posterior, some_draws(result, BAND_SAMPLES))
        return PdfSummary(points, sample_band(ensemble, points), prior_reach(ensemble, points.q2))
    if replicas is None or not replicas.converged.any():
        return None
    return PdfSummary(
        points, sample_band(Ensemble(posterior, replicas.theta[replicas.converged]), points), None
    )


def some_draws(result: "StoredResult", count: int) -> Array:
    """About `count` rows of theta from evenly spaced chains, or one whole chain; the others are not read."""
    from mcmcpdf.store.chains import parameter_column

    chains = slice(None, None, max(1, result.chains * result.draws // count))
    return np.column_stack(
        [result.column(parameter_column(name), False, chains).ravel() for name in result.names]
    )
