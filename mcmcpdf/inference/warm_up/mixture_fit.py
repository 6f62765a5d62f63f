"""Growing a mixture until it covers the posterior, by adaptive importance sampling.

Each round adds components where the posterior most exceeds the mixture (Raftery and Bao, Biometrics 66 (2010)
1162), and refits it to chains' draws and to its own latest draws, with their importance weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.inference.mcmc.mixture import Mixture
from mcmcpdf.inference.mcmc.mixture_moves import MixtureSampler
from mcmcpdf.inference.target import Target
from mcmcpdf.inference.transport.fit import fit_marginal_transport
from mcmcpdf.inference.warm_up.problem import Problem
from mcmcpdf.inference.warm_up.settings import MIXTURE, POOR_SURROGATE


@dataclass(frozen=True, eq=False)
class Points:
    """Draws in the mixture's coordinates, each of which was kept with probability `chance`."""

    x: Array  # (d, n)
    log_density: Array  # the target's, in x
    log_proposal: Array  # that of the mixture that drew them
    chance: Array


def _points(target: Target, sampler: MixtureSampler, theta: Array, chance: Array | float = 1.0) -> Points:
    x = sampler.transport.inverse(theta)
    log_density = target.log_density(theta) + sampler.transport.forward(x)[1]
    columns = x, log_density, sampler.mixture.log_density(x), np.broadcast_to(chance, len(theta))
    return Points(*(column[..., np.isfinite(log_density - columns[2])] for column in columns))


def _joined(parts: list[Points]) -> Points:
    return Points(*(np.hstack([getattr(part, field.name) for part in parts]) for field in fields(Points)))


def _survey(target: Target, sampler: MixtureSampler, seed: np.random.SeedSequence) -> Points:
    generator = np.random.default_rng(seed)
    with np.errstate(all="ignore"):
        theta, _, screen = sampler.candidates(target, MIXTURE.block_candidates, generator)
        chance = np.minimum(screen / MIXTURE.surely_kept, 1)
        kept = generator.random(len(chance)) < chance
        return _points(target, sampler, theta[kept], chance[kept])


def _probe(target: Target, sampler: MixtureSampler, task: tuple[Array, np.random.SeedSequence]) -> Points:
    """Every second point of chains that take trajectories only."""
    path, generator = [task[0]], np.random.default_rng(task[1])
    with np.errstate(all="ignore"):
        log_density = target.log_density(path[0])
        for _ in range(MIXTURE.probe_trajectories):
            theta, log_density = sampler.trajectory(target, path[-1], log_density, generator)[:2]
            path.append(theta)
        return _points(target, sampler, np.vstack(path[2::2]))


def _first_sampler(problem: Problem, modes: list[Array]) -> MixtureSampler:
    """One component for each mode's draws (n, d)."""
    transport = fit_marginal_transport(np.vstack(modes), problem.lower, problem.upper)
    clouds = [transport.inverse(theta) for theta in modes]
    means = np.array([x.mean(axis=1) for x in clouds])
    covariances = np.array([np.atleast_2d(np.cov(x)) for x in clouds])
    return MixtureSampler(transport, Mixture(np.ones(len(modes)), means, covariances), None, 0.0)


class _Learner:
    def __init__(self, problem: Problem, histories: Sequence[Array], seed: np.random.SeedSequence) -> None:
        self._problem, self._seed, self._generator = problem, seed, np.random.default_rng(seed)
        stride = 1 + sum(history[..., 0].size for history in histories) // MIXTURE.chain_draws
        tested = np.arange(len(histories[0])) % MIXTURE.tested_one_in == 0
        modes = [np.vstack(history[~tested])[::stride] for history in histories]
        self.sampler = _first_sampler(problem, modes)
        self._drawn = _points(problem.target, self.sampler, np.vstack(modes))
        self._tested = _points(problem.target, self.sampler, np.vstack(np.hstack(histories)[tested]))
        self._warm_up_range = np.quantile(np.vstack(modes), [0.05, 0.5, 0.95], axis=0)
        self._surveys: list[Points] = []
        self._log_integral = float(np.median(self._drawn.log_density - self._drawn.log_proposal))
        self._surrogate_offset = 0.0
        self._frontier = 1.0  # the poorly covered share of the latest survey's mass

    def _weights(self, points: Points, mixture: Mixture) -> Array:
        return np.exp(points.log_density - self._log_integral - mixture.log_density(points.x))

    def poorly_covered(self) -> float:
        """Chains see where the mixture never goes. Surveys see an improper posterior run on beyond both."""
        tested = np.mean(self._weights(self._tested, self.sampler.mixture) > MIXTURE.poorly_covered)
        return max(float(tested), self._frontier)

    def runaway(self) -> Array:
        """In which parameters the surveys have followed the mass far from anywhere that the chains went."""
        surveyed = self.sampler.transport.forward(self._surveys[-1].x)[0]
        low, middle, high = self._warm_up_range
        return np.median(np.abs(surveyed - middle), axis=0) > MIXTURE.runaway * (high - low)

    def _pool(self) -> tuple[Points, Array]:
        """All points, and their masses by the balance heuristic (Veach and Guibas, SIGGRAPH 1995)."""
        drawn = replace(self._drawn, log_proposal=self.sampler.mixture.log_density(self._drawn.x))
        pool = _joined([drawn, *self._surveys])
        inverse_weights = np.exp(np.minimum(pool.log_proposal + self._log_integral - pool.log_density, 100))
        expected = len(drawn.chance) + len(self._surveys) * MIXTURE.block_candidates * inverse_weights
        return pool, 1 / (pool.chance * expected)

    def _pick(self, points: Points, masses: Array, count: int) -> Array:
        return points.x[:, np.unique(self._generator.choice(len(masses), count, p=masses / masses.sum()))]

    def refit(self) -> None:
        """Points with a large weight count for more, since they are what holds chains up."""
        (pool, masses), mixture = self._pool(), self.sampler.mixture
        if births := min(MIXTURE.births, MIXTURE.most_components - len(mixture.shares)):
            weights = self._weights(pool, mixture).clip(*MIXTURE.weight_range)
            mixture = mixture.grown(self._pick(pool, masses * weights, births))
        for _ in range(2):
            weights = self._weights(pool, mixture).clip(*MIXTURE.weight_range)
            mixture = mixture.refitted(pool.x, masses * np.sqrt(weights))
        self.sampler = replace(
            self.sampler, mixture=mixture, log_norm=self._log_integral + self._surrogate_offset
        )

    def refit_surrogate(self) -> None:
        """A surrogate that errs too much at the tested draws gives way to the target itself."""
        if self._problem.fit_surrogate is None:
            return
        wide = self.sampler.mixture.draw(2 * MIXTURE.surrogate_points, self._generator)
        x = np.hstack([self._pick(*self._pool(), MIXTURE.surrogate_points), wide])
        fitted = self._problem.fit_surrogate(self.sampler.transport.forward(x)[0])
        theta, log_jacobian = self.sampler.transport.forward(self._tested.x)
        errors = (
            fitted.bind(self._problem.target).log_density(theta) + log_jacobian - self._tested.log_density
        )
        good = np.median(np.abs(errors - np.median(errors))) < POOR_SURROGATE
        self._surrogate_offset = float(np.median(errors)) if good else 0.0
        self.sampler = replace(
            self.sampler,
            surrogate=fitted if good else None,
            log_norm=self._log_integral + self._surrogate_offset,
        )

    def follow_ridges(self, map: Map) -> None:
        """Add chains from poorly covered points to the draws. They follow ridges that surveys seldom hit."""
        pool, masses = self._pool()
        masses *= self._weights(pool, self.sampler.mixture).clip(0, MIXTURE.largest_weight) ** 2
        starts = [
            self.sampler.transport.forward(self._pick(pool, masses, MIXTURE.probes))[0]
            for _ in range(MIXTURE.blocks)
        ]
        tasks = list(zip(starts, self._seed.spawn(MIXTURE.blocks), strict=True))
        self._drawn = _joined([self._drawn, *map(partial(_probe, self._problem.target, self.sampler), tasks)])

    def survey(self, map: Map) -> None:
        """Draw from the mixture, and correct the estimate of the target's integral."""
        blocks = list(
            map(partial(_survey, self._problem.target, self.sampler), self._seed.spawn(MIXTURE.blocks))
        )
        self._surveys = [*self._surveys, *blocks][-MIXTURE.remembered_rounds * MIXTURE.blocks :]
        latest = _joined(blocks)
        weights = np.exp(latest.log_density - latest.log_proposal - self._log_integral)
        masses = np.minimum(weights, MIXTURE.largest_weight) / latest.chance
        self._log_integral += float(np.log((1 + masses.sum()) / (MIXTURE.blocks * MIXTURE.block_candidates)))
        self._frontier = float((1 + masses[weights > MIXTURE.poorly_covered].sum()) / (1 + masses.sum()))


def learn_mixture(
    problem: Problem, histories: Sequence[Array], seed: np.random.SeedSequence, map: Map = map
) -> tuple[MixtureSampler | None, Array | None]:
    """A sampler learnt from each mode's warm-up (chain, draw, d); None if it misses too much.

    Without one, it also says which parameters run away, as those of an improper posterior do.
    """
    with np.errstate(all="ignore"):
        learner = _Learner(problem, histories, seed)
        learner.refit()
        for index in range(MIXTURE.rounds):
            if index % MIXTURE.rounds_per_surrogate == 0:
                learner.refit_surrogate()
            learner.survey(map)
            learner.follow_ridges(map)
            learner.refit()
            if index and learner.poorly_covered() < MIXTURE.good:
                break
        learner.refit_surrogate()
        return (
            (learner.sampler, None)
            if learner.poorly_covered() < MIXTURE.usable
            else (None, learner.runaway())
        )
