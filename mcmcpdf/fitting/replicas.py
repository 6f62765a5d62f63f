"""Monte Carlo replicas of the data, each fitted with the covariance C₀ frozen at the best fit."""

from functools import lru_cache

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.fitting.least_squares import LeastSquares
from mcmcpdf.fitting.minima import Fit, fit_frozen
from mcmcpdf.fitting.starts import scatter
from mcmcpdf.fitting.streams import Stream, generator
from mcmcpdf.inference.optimise.bfgs import minimise
from mcmcpdf.model.likelihood.errors import ErrorModel, normalisation_sources
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.records import record

REPLICA_BLOCK = 250

_ATTEMPTS = 4
_RESTARTS = 10


@record
class Replicas:
    """`chi2` is each fit's own, against its replica. A fit that never converged keeps its best point."""

    theta: Array
    chi2: Array
    converged: Array
    attempts: Array


def frozen_errors(posterior: Posterior, fit: Fit) -> ErrorModel:
    return posterior.errors.frozen(posterior.predictions(fit.values)[0])


def fit_centre(posterior: Posterior, fit: Fit) -> Array:
    """The C₀ fit to the real data, about which the replicas scatter."""
    return fit_frozen(posterior, posterior.predictions(fit.values)[0], fit.values)


def replica_data(posterior: Posterior, frozen: ErrorModel, block: int) -> tuple[Array, Array]:
    """A block's data D + ε, with ε drawn from C₀, and the shifts of the priors' centres that go with them."""
    stream = generator(posterior.card.seed, Stream.REPLICAS, block)
    points, sources = frozen.absolute.shape
    normal = stream.standard_normal((REPLICA_BLOCK, points + sources))
    if posterior.card.replicas.normalisation == "fitted":
        normal[:, points:] *= ~normalisation_sources(posterior.data)
    return posterior.values + frozen.noise(normal), stream.standard_normal(
        (REPLICA_BLOCK, len(posterior.prior.shaped))
    )


@lru_cache(maxsize=1)
def _prepare(posterior: Posterior, fit: Fit) -> tuple[ErrorModel, LeastSquares, Array]:
    frozen = frozen_errors(posterior, fit)
    return frozen, LeastSquares(posterior, frozen, fit.values), fit_centre(posterior, fit)


def fit_replicas(posterior: Posterior, fit: Fit | None, block: int, count: int = REPLICA_BLOCK) -> Replicas:
    """Fit the first `count` replicas of one block. A fit that fails starts again from elsewhere."""
    if fit is None:  # A network has no best fit.
        from mcmcpdf.fitting.network_replicas import network_centre, train_replicas

        return train_replicas(posterior, network_centre(posterior), block, count)
    frozen, problem, centre = _prepare(posterior, fit)
    values, prior_shifts = replica_data(posterior, frozen, block)
    result = Replicas(
        theta=np.tile(centre, (count, 1)),
        chi2=np.full(count, np.inf),
        converged=np.zeros(count, dtype=bool),
        attempts=np.zeros(count, dtype=int),
    )
    for attempt in range(_ATTEMPTS):
        rows = np.flatnonzero(~result.converged)
        if not len(rows):
            break
        stream = generator(posterior.card.seed, Stream.REPLICAS, block, attempt)
        starts = scatter(posterior, centre, np.full(len(rows), 0.1 * attempt), stream)
        objective = problem.against(values[rows], prior_shifts[rows])
        covariance = fit.covariance if fit.valid and not attempt else None
        descent = minimise(objective, starts, posterior.lower, posterior.upper, covariance, _RESTARTS)
        # A minimum above a point already seen is not the replica's best fit.
        better = descent.chi2 < result.chi2[rows] + 0.01
        result.theta[rows[better]], result.chi2[rows[better]] = descent.values[better], descent.chi2[better]
        result.converged[rows] = descent.converged & better
        result.attempts[rows] += 1
    return result
