"""How far the envelope of random points on a contour falls short of the Hessian error, for any fit."""

from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.optimise.envelope import shortfall_probability, simulated_reach

DIMENSION = 23  # as in S. Forte's talk at PDF4LHC, May 2009
TRIALS = 400
FACTORS = np.linspace(1, 4, 151)
SIMULATED_FACTORS = FACTORS[::5]

_COUNTS = (10, 100, 500, 1000)


class Shortfall(NamedTuple):
    """The probability that `points` points fall short by each factor or more, on one side."""

    points: int
    exact: Array
    simulated: Array
    errors: Array


def shortfalls() -> list[Shortfall]:
    """For a few numbers of points."""
    generator, found = np.random.default_rng(0), []
    for count in _COUNTS:
        reach = simulated_reach(DIMENSION, count, TRIALS, generator)
        share = (reach < 1 / SIMULATED_FACTORS[:, None]).mean(axis=1)
        exact = shortfall_probability(FACTORS, DIMENSION, count)
        found.append(Shortfall(count, exact, share, np.sqrt(share * (1 - share) / TRIALS)))
    return found
