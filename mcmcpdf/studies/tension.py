"""Where a run's data sets disagree. Every test takes the errors as quoted, whatever the run's likelihood."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from mcmcpdf.analysis.tension import SetTest, Suspect
from mcmcpdf.arrays import Array
from mcmcpdf.errors import InputError
from mcmcpdf.model.likelihood.whitening import Whitening
from mcmcpdf.studies.ensemble import Ensemble
from mcmcpdf.studies.linearised import Directions, linearise
from mcmcpdf.studies.result import Result

FLAVOURS = ("g", "uv", "dv", "ubar", "dbar", "s")
X = np.concatenate([np.geomspace(1e-4, 0.1, 18, endpoint=False), np.geomspace(0.1, 0.7, 10)])
MOST_SETS = 100  # the pairs grow as the square

_SAMPLES = 500


class Removal(NamedTuple):
    """The PDFs (FLAVOURS, X) without one set, in units of the errors with all sets."""

    shifts: Array
    expected: Array  # the standard deviation of the shifts for consistent data


@dataclass(frozen=True)
class Tension:
    """Each sequence has one entry for each data set."""

    names: list[str]
    points: list[int]
    chi2: Array  # with the set's own covariance, averaged over the samples
    p_values: Array  # posterior predictive
    tests: list[SetTest]
    removals: list[Removal]
    pairs: Array
    suspects: list[Suspect]
    q2: float


def _own_chi2(result: Result) -> Array:
    """(sets, samples). At any parameters, that of simulated data follows the χ² law."""
    posterior = result.posterior
    predictions = result.thinned(_SAMPLES).predictions()
    frozen = posterior.errors.frozen(np.median(predictions, axis=0))
    pulls = [
        Whitening(frozen.part(points, np.flatnonzero(frozen.absolute[points].any(axis=0))))(
            posterior.values[points] - predictions[:, points]
        )
        for points in posterior.data.slices
    ]
    return np.array([np.vecdot(each, each) for each in pulls])


def find_tension(result: Result, q2: float = 10.0) -> Tension:
    posterior, sets = result.posterior, result.posterior.data.sets
    if len(sets) > MOST_SETS:
        raise InputError(f"the tests of tension take at most {MOST_SETS} data sets, not {len(sets)}")
    directions = (
        Directions.of_fit(posterior, result.fit) if result.fit else Directions.of_samples(result.theta)
    )
    model = linearise(posterior, directions)
    _, slopes = directions.expand(
        lambda theta: Ensemble(posterior, theta).xf(FLAVOURS, X, q2).reshape(len(theta), -1)
    )

    def pdfs(without: list[int]) -> tuple[Array, Array]:
        solution, own = model.solve(without), slice(slopes.shape[1])
        return slopes @ solution.values[own], np.vecdot(slopes @ solution.covariance[own, own], slopes)

    centre, variance = pdfs([])
    errors = np.sqrt(variance).clip(min=1e-300)
    removals = [
        Removal(
            *(np.array([moved - centre, np.sqrt((wider - variance).clip(min=0))]) / errors).reshape(
                2, -1, len(X)
            )
        )
        for moved, wider in (pdfs([number]) for number in range(len(sets)))
    ]
    chi2, points = _own_chi2(result), [len(each.values) for each in sets]
    return Tension(
        names=[each.name for each in sets],
        points=points,
        chi2=chi2.mean(axis=1),
        p_values=chdtrc(np.array(points)[:, None], chi2).mean(axis=1),
        tests=[model.test(number) for number in range(len(sets))],
        removals=removals,
        pairs=model.pair_p_values(),
        suspects=model.suspects(),
        q2=q2,
    )
