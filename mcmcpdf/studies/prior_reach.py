"""How many directions the data fix, and at which x the prior decides a PDF's error."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.studies.ensemble import Ensemble
from mcmcpdf.studies.headline import fitted_flavours
from mcmcpdf.studies.pdf_bands import PdfPoints
from mcmcpdf.studies.precision import Precision, small_steps

DECIDING_SHARE = 0.5

_X = np.array([1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8])
_DRAWS = 8  # about each of which the model is made linear


@dataclass(frozen=True)
class PriorReach:
    """The data fix a direction if they give most of its precision. For `shares`, see `Precision`."""

    directions: int
    fixed_directions: int
    points: PdfPoints
    shares: Array  # (flavours, x): of each value's variance, the part that the prior decides

    @property
    def regions(self) -> dict[str, list[tuple[float, float]]]:
        """For each flavour, the first and last x of each stretch where the prior decides."""
        found: dict[str, list[tuple[float, float]]] = {}
        for flavour, shares in zip(self.points.flavours, self.shares, strict=True):
            stretches = groupby(
                zip(shares > DECIDING_SHARE, self.points.x, strict=True), lambda pair: pair[0]
            )
            inside = [[float(x) for _, x in pairs] for decides, pairs in stretches if decides]
            found[flavour] = [(each[0], each[-1]) for each in inside]
        return found


def prior_reach(ensemble: Ensemble, q2: float) -> PriorReach | None:
    """Averaged over a few rows of the ensemble. None if the priors are flat there, and so decide nothing."""
    posterior, theta = ensemble.posterior, ensemble.thinned(_DRAWS).theta
    precisions = [Precision.at(posterior, row) for row in theta]
    if not any(each.prior.any() for each in precisions):
        return None
    points = PdfPoints(fitted_flavours(posterior), _X, q2)
    pairs = zip(precisions, _gradients(posterior, theta, points), strict=True)
    shares = np.mean([each.prior_shares(gradients) for each, gradients in pairs], axis=0)
    fixed = np.median([np.sum(each.data_shares > DECIDING_SHARE) for each in precisions])
    return PriorReach(len(posterior.names), round(fixed), points, shares.reshape(-1, len(_X)))


def _gradients(posterior: Posterior, theta: Array, points: PdfPoints) -> Array:
    """(rows, PDF values, parameters), by finite differences."""
    steps = np.array([small_steps(posterior, row) for row in theta])
    rows = np.concatenate(
        [np.vstack([row, row + np.diag(step)]) for row, step in zip(theta, steps, strict=True)]
    )
    values = points.values(Ensemble(posterior, rows)).reshape(len(theta), theta.shape[1] + 1, -1)
    return ((values[:, 1:] - values[:, :1]) / steps[:, :, None]).mT
