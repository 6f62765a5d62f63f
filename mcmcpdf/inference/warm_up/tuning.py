"""Warm-up as a whole: it learns a sampler for each mode, and picks the method that serves them best."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.inference.mcmc.hmc import Hmc
from mcmcpdf.inference.mcmc.mixture_moves import MixtureSampler
from mcmcpdf.inference.mcmc.modes import LocalSampler, ModeSampler
from mcmcpdf.inference.target import Target
from mcmcpdf.inference.transport.transport import far_out
from mcmcpdf.inference.warm_up import settings
from mcmcpdf.inference.warm_up.mixture_fit import learn_mixture
from mcmcpdf.inference.warm_up.problem import Mode, Problem
from mcmcpdf.inference.warm_up.refit import Learner
from mcmcpdf.inference.warm_up.rounds import Round, hmc_rounds, walk_rounds
from mcmcpdf.records import record

Method = Literal["hmc", "metropolis", "adaptive_metropolis"]


@record
class Tuning:
    """What warm-up froze. Chains take the mixture if there is one, and otherwise move in the modes' maps."""

    in_maps: ModeSampler
    mixture: MixtureSampler | None = None
    runaway: Array | None = None  # the parameters in which warm-up found the posterior improper
    uses_structure: bool = False  # whether the maps end in the model's own coordinates

    @property
    def sampler(self) -> ModeSampler | MixtureSampler:
        """The one that the stored chains use."""
        return self.mixture or self.in_maps


def _contains(sampler: LocalSampler, theta: Array) -> bool:
    with np.errstate(all="ignore"):
        squares = (sampler.transport.inverse(theta) ** 2).sum(axis=0)
    return np.mean(squares < far_out(theta.shape[1])) > settings.SAME_MODE


def _log_masses(target: Target, sampler: LocalSampler, theta: Array) -> Array:
    """The mode's mass as each point sees it: the same for all, were the mode a standard normal in its map."""
    with np.errstate(all="ignore"):
        z = sampler.transport.inverse(theta)
        return target.log_density(theta) + sampler.transport.forward(z)[1] + (z**2).sum(axis=0) / 2


def _log_mass(target: Target, last: Round[Any]) -> float:
    return float(np.nanmedian(_log_masses(target, last.sampler, last.history[:, -1])))


def _is_ripple(target: Target, last: Round[Hmc], task: tuple[Mode, np.random.SeedSequence]) -> bool:
    """Whether the round's sampler carries chains from this other peak to where its map expects the density.

    If it can leave the peak it can also enter it, so the peak needs no sampler of its own.
    """
    (chains, transitions), sampler = settings.RIPPLE_TEST, replace(last.sampler, refinements=1)
    starts = np.tile(task[0].values, (chains, 1))
    with np.errstate(all="ignore"):
        found = sampler.advance(target, starts, transitions, np.random.default_rng(task[1]))
    excess = _log_masses(target, sampler, found.theta[:, -1]) - _log_mass(target, last)
    return bool(np.mean(found.accepted.any(axis=1) & (excess < settings.RIPPLE_HEIGHT)) > 0.5)


def _frozen(target: Target, lasts: Sequence[Round[Any]]) -> ModeSampler:
    """Each mode's sampler after its last round."""
    samplers = [
        replace(last.sampler, refinements=last.sampler.refinements + 1)
        if settings.SOME_DIVERGE < last.divergent < settings.MANY_DIVERGE and last.sampler.refinements
        else last.sampler
        for last in lasts
    ]
    return ModeSampler(tuple(samplers), np.array([_log_mass(target, last) for last in lasts]))


def _schedule(problem: Problem, uses_structure: bool) -> settings.Schedule:
    if problem.improper:
        return settings.IMPROPER
    is_large = uses_structure or len(problem.lower) > settings.MOST_FOR_PLAIN_MAP
    return settings.LARGE if is_large else settings.SMALL


def _rounds(
    problem: Problem,
    mode: Mode,
    method: Method,
    uses_structure: bool,
    learns_tails: bool,
    seed: np.random.SeedSequence,
    map: Map,
) -> Iterator[Round[Any]]:
    if method != "hmc":
        return walk_rounds(problem, mode, method == "adaptive_metropolis", seed, map)
    learner, schedule = Learner(problem, uses_structure, seed.spawn(1)[0]), _schedule(problem, uses_structure)
    return hmc_rounds(
        learner, learner.first(mode), schedule if learns_tails else replace(schedule, tails=()), seed, map
    )


def warm_up(
    problem: Problem,
    modes: Sequence[Mode],
    method: Method,
    seed: np.random.SeedSequence,
    map: Map = map,
    maps_only: bool = False,
) -> Tuning:
    """Learn a sampler for each mode, and a mixture for them all if trajectories in the maps would be slow.

    A mode whose chains drift into an earlier one's map gets no sampler of its own; the mixture includes it.
    """
    size, is_free = len(problem.lower), method == "hmc" and not problem.improper
    may_mix = is_free and size <= settings.MOST_FOR_MIXTURE and not maps_only
    uses_structure = is_free and problem.structure is not None and size > settings.MOST_FOR_PLAIN_MAP
    lasts, histories = list[Round[Any]](), []
    waiting = list(zip(modes, seed.spawn(len(modes)), strict=True))
    while waiting:
        (mode, mode_seed), rounds = waiting.pop(0), []
        for last in _rounds(problem, mode, method, uses_structure, not (lasts or may_mix), mode_seed, map):
            rounds.append(last.history)
            if any(_contains(each.sampler, last.history[:, -1]) for each in lasts):
                break
        else:
            lasts.append(last)
            if uses_structure:  # Flexible forms have many shallow minima, and their rounds are dear.
                ripples = list(map(partial(_is_ripple, problem.target, last), waiting))
                waiting = [each for each, is_ripple in zip(waiting, ripples, strict=True) if not is_ripple]
        histories.append(np.hstack(rounds))
    in_maps, first = _frozen(problem.target, lasts), lasts[0].sampler
    if not may_mix or (len(modes) == 1 and first.steps * first.macro_steps <= settings.STEPS_BEATING_MIXTURE):
        return Tuning(in_maps, uses_structure=uses_structure)
    mixture, runaway = learn_mixture(problem, histories, seed.spawn(1)[0], map)
    if runaway is not None and runaway.any():
        return Tuning(
            ModeSampler((replace(first, refinements=0, macro_steps=1),), np.zeros(1)), runaway=runaway
        )
    if mixture is None:  # The maps must do after all, and need their tails.
        return warm_up(problem, modes, method, seed, map, maps_only=True)
    return Tuning(in_maps, mixture)


def warm_up_again(problem: Problem, earlier: Tuning, seed: np.random.SeedSequence, map: Map = map) -> Tuning:
    """A brief warm-up from the maps of a similar posterior, as of other data about the same truth."""
    schedule, lasts = settings.brief(_schedule(problem, earlier.uses_structure)), []
    for sampler in earlier.in_maps.modes:
        if not isinstance(sampler, Hmc):  # A random walk has nothing to learn again.
            return earlier
        learner = Learner(problem, earlier.uses_structure, seed.spawn(1)[0])
        *_, last = hmc_rounds(learner, learner.with_new_surrogate(sampler), schedule, seed, map)
        lasts.append(last)
    return Tuning(_frozen(problem.target, lasts), uses_structure=earlier.uses_structure)
