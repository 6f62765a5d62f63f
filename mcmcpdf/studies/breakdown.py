"""χ², taken apart by data set."""

from dataclasses import dataclass

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.likelihood.gaussian import Likelihood
from mcmcpdf.model.posterior import Posterior

_AVERAGED = 1000  # rows


@dataclass(frozen=True)
class SetChi2:
    """`chi2` is that of a card with this set alone. `partial_chi2` is its squared pulls in the joint χ²."""

    name: str
    points: int
    chi2: float
    partial_chi2: float


@dataclass(frozen=True)
class Breakdown:
    """total = Σ partial_chi2 + shifts + logarithms."""

    sets: list[SetChi2]
    shifts: float  # the penalty of the correlated errors' nuisance parameters
    logarithms: float
    total: float

    @property
    def points(self) -> int:
        """Of all sets."""
        return sum(each.points for each in self.sets)


def chi2_by_set(posterior: Posterior, theta: Array) -> Breakdown:
    """The χ² at one parameter vector or, for several rows, of their mean prediction.

    A set's own χ² takes its errors as quoted, whatever scales or heavy tails the likelihood has.
    """
    theta, data = np.atleast_2d(theta), posterior.data
    theory = posterior.predictions(theta[:: -(-len(theta) // _AVERAGED)]).mean(axis=0, keepdims=True)
    predictions, residuals, logarithm, _ = posterior.adjust(theta[:1], theory)
    parts = posterior.likelihood.parts(predictions, residuals)
    shifts, logarithms = float(np.sum(parts.shifts**2)), float(parts.logarithms.sum() + np.sum(logarithm))
    sets = [
        SetChi2(
            each.name,
            len(each.values),
            _alone(posterior, points, predictions),
            float(np.sum(parts.pulls[0, points] ** 2)),
        )
        for each, points in zip(data.sets, data.slices, strict=True)
    ]
    return Breakdown(sets, shifts, logarithms, sum(each.partial_chi2 for each in sets) + shifts + logarithms)


def _alone(posterior: Posterior, points: slice, predictions: Array) -> float:
    errors, predictions = posterior.errors, predictions[:, points]
    sources = np.flatnonzero(errors.relative[points].any(axis=0) | errors.absolute[points].any(axis=0))
    residuals = posterior.values[points] - predictions
    likelihood = Likelihood(errors.part(points, sources), predictions[0], residuals[0])
    return float(likelihood.evaluate(predictions, residuals, False)[0][0])
