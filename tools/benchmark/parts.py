"""The replica fits and the operator, each against its own yardstick."""

import numpy as np

from mcmcpdf.fitting.least_squares import LeastSquares
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.fitting.replicas import REPLICA_BLOCK, fit_centre, fit_replicas, frozen_errors, replica_data
from mcmcpdf.inference.optimise.minuit import minuit
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.theory import direct_operator

from .measure import Clock

_BLOCKS = 4
_MINUIT_REPLICAS = 100
_HOPPET_SPACING = 0.05  # twice that of the accuracy tests


def replica_rates(posterior: Posterior, fit: Fit) -> tuple[float, float, float]:
    """Fits per CPU second for us and for iminuit, and the most by which our minima lie above iminuit's."""
    ours, theirs = Clock(), Clock()
    with ours.running():
        blocks = [fit_replicas(posterior, fit, block) for block in range(_BLOCKS)]
    frozen, centre = frozen_errors(posterior, fit), fit_centre(posterior, fit)
    objective = LeastSquares(posterior, frozen, fit.values).against(*replica_data(posterior, frozen, 0))
    with theirs.running():
        minima = [
            minuit(objective, centre, posterior.lower, posterior.upper, fit.errors, row).migrad().fval
            for row in range(_MINUIT_REPLICAS)
        ]
    excess = float(np.max(blocks[0].chi2[:_MINUIT_REPLICAS] - minima, initial=0))
    return _BLOCKS * REPLICA_BLOCK / ours.seconds, _MINUIT_REPLICAS / theirs.seconds, excess


def operator_seconds(posterior: Posterior) -> tuple[float, float]:
    """Building the operator without the cache, and getting it from HOPPET column by column."""
    from tools.hoppet_operator import hoppet_operator

    ours, theirs = Clock(), Clock()
    with ours.running():
        direct_operator(posterior.card, posterior.data, {})
    with theirs.running():
        hoppet_operator(posterior.card.theory, posterior.data, _HOPPET_SPACING)
    return ours.seconds, theirs.seconds
