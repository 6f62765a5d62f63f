"""The evidence Z = ∫ exp(-χ²/2) prior of a posterior, and the weights of its modes."""

from functools import lru_cache, partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.card import Card
from mcmcpdf.card.parameters import Uniform
from mcmcpdf.errors import CardError
from mcmcpdf.fitting.least_squares import LeastSquares
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.fitting.streams import Stream, seed_sequence
from mcmcpdf.inference.optimise.bfgs import minimise
from mcmcpdf.inference.smc.mode_search import find_modes
from mcmcpdf.inference.smc.reference import Reference
from mcmcpdf.inference.smc.tempering import Tempered, temper
from mcmcpdf.inference.warm_up.rounds import Problem, warm_up
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.prior.normalised import ProperPrior, allowed_share
from mcmcpdf.model.surrogate.fit import fit_force
from mcmcpdf.records import record

_SHARE_ERROR = 0.05
_RESTARTS = 8


@record
class Evidence:
    names: tuple[str, ...]
    points: int
    chi2: float  # of the fit
    log_evidence: float
    error: float
    allowed_share: float  # of the prior between its bounds: the rest is outside the support or not positive
    tempered: Tempered
    faults: tuple[str, ...]  # the checks that failed


def require_proper_priors(card: Card) -> None:
    if card.network:
        raise CardError("a network's weights have no prior, so there is no evidence")
    improper = [
        name
        for name, entry in card.sampled.items()
        if isinstance(entry.prior, Uniform) and (entry.min is None or entry.max is None)
    ]
    if improper:
        raise CardError(
            f"parameters: the evidence needs proper priors. Give both min and max, or a normal or log-normal "
            f"prior, to {', '.join(improper)}."
        )


@lru_cache(maxsize=1)
def _least_squares(posterior: Posterior) -> LeastSquares:
    assert posterior.state.centre is not None
    return LeastSquares(
        posterior,
        posterior.errors.frozen(posterior.predictions(posterior.state.centre)[0]),
        posterior.state.centre,
    )


def _approach(posterior: Posterior, starts: Array) -> Array:
    """The minima of the cheap χ² with frozen errors."""
    values = np.broadcast_to(posterior.values, (len(starts), posterior.data.points))
    objective = _least_squares(posterior).against(values)
    return minimise(objective, starts, posterior.lower, posterior.upper, restarts=_RESTARTS).values


def compute_evidence(posterior: Posterior, fit: Fit, map: Map = map) -> Evidence:
    """The prior is normalised over the parameters that give allowed PDFs."""
    require_proper_priors(posterior.card)
    seeds = seed_sequence(posterior.card.seed, Stream.EVIDENCE).spawn(4)
    target = posterior.changed(centre=fit.values)
    prior = ProperPrior(target.prior, target.lower, target.upper)
    share, share_error = allowed_share(target, prior, seeds[0], map)
    problem = Problem(target, target.lower, target.upper, partial(fit_force, target))
    known = [minimum.values for minimum in fit.minima]
    modes = find_modes(problem, prior, known, seeds[1], map, partial(_approach, target))
    charts = warm_up(problem, modes, "hmc", seeds[2], map, charts_only=True).charts
    tempered = temper(target, Reference(charts, prior), seeds[3], map)
    checks = {
        "the populations of particles disagree, so even the errors are uncertain": tempered.precise,
        "too little of the prior is allowed to normalise it well; narrow the priors": share_error
        < _SHARE_ERROR,
    }
    return Evidence(
        names=tuple(posterior.names),
        points=posterior.data.points,
        chi2=fit.chi2,
        log_evidence=float(tempered.log_integral - prior.log_integral - np.log(share)),
        error=float(np.hypot(tempered.log_integral_error, share_error)),
        allowed_share=share,
        tempered=tempered,
        faults=tuple(fault for fault, passed in checks.items() if not passed),
    )
