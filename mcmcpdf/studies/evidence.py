"""The evidence Z = ∫ exp(-χ²/2) prior of a posterior, and the weights of its modes."""

import numpy as np

from mcmcpdf.arrays import Map
from mcmcpdf.card import Card
from mcmcpdf.card.parameters import Uniform
from mcmcpdf.errors import CardError
from mcmcpdf.fitting.chains import sampling_problem
from mcmcpdf.fitting.minima import NEGLIGIBLE_WEIGHT, Fit
from mcmcpdf.fitting.streams import Stream, seed_sequence
from mcmcpdf.inference.smc.reference import Reference
from mcmcpdf.inference.smc.tempering import Tempered, temper
from mcmcpdf.inference.warm_up.problem import Mode
from mcmcpdf.inference.warm_up.tuning import warm_up
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.prior.normalised import ProperPrior, allowed_share
from mcmcpdf.records import record

_SHARE_ERROR = 0.05  # of ln Z from the prior's normalisation: about what tempering leaves


@record
class Evidence:
    """A model's ln Z with its standard error, and what tempering found on the way."""

    names: tuple[str, ...]
    points: int
    chi2: float  # of the fit
    log_evidence: float
    error: float
    allowed_share: float  # of the prior between its bounds: the rest is outside the support or not positive
    tempered: Tempered
    faults: tuple[str, ...]  # the checks that failed


def require_proper_priors(card: Card) -> None:
    """Refuse a card whose prior cannot be normalised."""
    if card.replicas_only:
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


def _modes(fit: Fit) -> list[Mode]:
    """The minima that carry weight, heaviest first. A flat valley counts too, since the priors are proper."""
    heavy = [minimum for minimum in fit.minima if minimum.weight > NEGLIGIBLE_WEIGHT]
    return [Mode(each.values, each.covariance) for each in sorted(heavy, key=lambda each: -each.weight)]


def compute_evidence(posterior: Posterior, fit: Fit, map: Map = map) -> Evidence:
    """The prior is normalised over the parameters that give allowed PDFs."""
    require_proper_priors(posterior.card)
    seeds = seed_sequence(posterior.card.seed, Stream.EVIDENCE).spawn(4)
    target = posterior.changed(centre=fit.values)
    prior = ProperPrior(target.prior, target.lower, target.upper)
    share, share_error = allowed_share(target, prior, seeds[0], map)
    problem = sampling_problem(target)
    in_maps = warm_up(problem, _modes(fit), "hmc", seeds[2], map, maps_only=True).in_maps
    tempered = temper(target, Reference(in_maps, prior), seeds[3], map)
    checks = {
        "the populations of particles disagree, so even the errors are uncertain": (
            tempered.precise or tempered.may_be_low
        ),
        "with so many parameters and a posterior so far from normal, ln Z may be too low by several errors": (
            not tempered.may_be_low
        ),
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
