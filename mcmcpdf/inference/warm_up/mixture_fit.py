"""Growing a mixture until it covers the posterior, by adaptive importance sampling.

Each round adds components where the posterior most exceeds the mixture (Raftery and Bao, Biometrics 66 (2010)
1162), and refits it to chains' draws and to its own latest draws, with their importance weights.
"""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.inference.mcmc.mixture import Mixture
from mcmcpdf.inference.mcmc.mixture_moves import Cover, trajectory
from mcmcpdf.inference.target import POOR_FORCE, Problem, Target
from mcmcpdf.inference.transport.fit import fit_marginal_transport
from mcmcpdf.records import record

_ROUNDS = 12
_ROUNDS_PER_GUIDE = 4
_BLOCKS, _BLOCK_CANDIDATES = 4, 16 * 1024
_REMEMBERED_ROUNDS = 6
_BIRTHS, _MOST_COMPONENTS = 20, 200
_CHAIN_DRAWS = 16_000  # at most, from the warm-up of all modes
_TESTED_CHAINS = 8  # one in this many is left out of the fit
_FORCE_POINTS = 1000
_SCOUTS, _SCOUT_TRAJECTORIES = 128, 20  # in a block
_RUNAWAY = 30.0  # in widths of the range that holds 90% of the chains' draws

# Weights are the normalised posterior's density over the mixture's.
_SURELY_KEPT = 4.5  # a candidate with a smaller weight gets its exact density only by chance
_POORLY_COVERED = 10.0
_WEIGHT_RANGE = (0.01, 40.0)  # by which one point can steer the fit
_LARGEST_WEIGHT = 400.0  # in the estimate of the integral, and in choosing scouts
_GOOD, _USABLE = 0.003, 0.1  # shares of the posterior that are poorly covered


@record
class Points:
    """Draws in the mixture's coordinates, each of which was kept with probability `chance`."""

    x: Array  # (d, n)
    log_density: Array  # the target's, in x
    log_proposal: Array  # that of the mixture that drew them
    chance: Array


def _points(target: Target, cover: Cover, theta: Array, chance: Array | float = 1.0) -> Points:
    x = cover.transport.inverse(theta)
    log_density = target.log_density(theta) + cover.transport.forward(x)[1]
    columns = x, log_density, cover.mixture.log_density(x), np.broadcast_to(chance, len(theta))
    return Points(*(column[..., np.isfinite(log_density - columns[2])] for column in columns))


def _joined(parts: list[Points]) -> Points:
    return Points(*(np.hstack([getattr(part, field.name) for part in parts]) for field in fields(Points)))


def _survey(target: Target, cover: Cover, seed: np.random.SeedSequence) -> Points:
    generator = np.random.default_rng(seed)
    with np.errstate(all="ignore"):
        theta, _, screen = cover.candidates(cover.guide(target), _BLOCK_CANDIDATES, generator)
        chance = np.minimum(screen / _SURELY_KEPT, 1)
        kept = generator.random(len(chance)) < chance
        return _points(target, cover, theta[kept], chance[kept])


def _scout(target: Target, cover: Cover, task: tuple[Array, np.random.SeedSequence]) -> Points:
    """Every second point of chains that take trajectories only."""
    path, generator = [task[0]], np.random.default_rng(task[1])
    with np.errstate(all="ignore"):
        guide, log_density = cover.guide(target), target.log_density(path[0])
        for _ in range(_SCOUT_TRAJECTORIES):
            theta, log_density = trajectory(cover, target, guide, path[-1], log_density, generator)[:2]
            path.append(theta)
        return _points(target, cover, np.vstack(path[2::2]))


def _first_cover(problem: Problem, modes: list[Array]) -> Cover:
    """One component for each mode's draws (n, d)."""
    transport = fit_marginal_transport(np.vstack(modes), problem.lower, problem.upper)
    clouds = [transport.inverse(theta) for theta in modes]
    means = np.array([x.mean(axis=1) for x in clouds])
    covariances = np.array([np.atleast_2d(np.cov(x)) for x in clouds])
    return Cover(transport, Mixture(np.ones(len(modes)), means, covariances), None, 0.0)


class _Learner:
    def __init__(self, problem: Problem, histories: Sequence[Array], seed: np.random.SeedSequence) -> None:
        self._problem, self._seed, self._generator = problem, seed, np.random.default_rng(seed)
        stride = 1 + sum(history[..., 0].size for history in histories) // _CHAIN_DRAWS
        tested = np.arange(len(histories[0])) % _TESTED_CHAINS == 0
        modes = [np.vstack(history[~tested])[::stride] for history in histories]
        self.cover = _first_cover(problem, modes)
        self._drawn = _points(problem.target, self.cover, np.vstack(modes))
        self._tested = _points(problem.target, self.cover, np.vstack(np.hstack(histories)[tested]))
        self._warm_up_range = np.quantile(np.vstack(modes), [0.05, 0.5, 0.95], axis=0)
        self._surveys: list[Points] = []
        self._log_integral = float(np.median(self._drawn.log_density - self._drawn.log_proposal))
        self._guide_offset = 0.0
        self._frontier = 1.0  # the poorly covered share of the latest survey's mass

    def _weights(self, points: Points, mixture: Mixture) -> Array:
        return np.exp(points.log_density - self._log_integral - mixture.log_density(points.x))

    def poorly_covered(self) -> float:
        """Chains see where the mixture never goes. Surveys see an improper posterior run on beyond both."""
        tested = np.mean(self._weights(self._tested, self.cover.mixture) > _POORLY_COVERED)
        return max(float(tested), self._frontier)

    def runaway(self) -> Array:
        """In which parameters the surveys have followed the mass far from anywhere that the chains went."""
        surveyed = self.cover.transport.forward(self._surveys[-1].x)[0]
        low, middle, high = self._warm_up_range
        return np.median(np.abs(surveyed - middle), axis=0) > _RUNAWAY * (high - low)

    def _pool(self) -> tuple[Points, Array]:
        """All points, and their masses by the balance heuristic (Veach and Guibas, SIGGRAPH 1995)."""
        drawn = replace(self._drawn, log_proposal=self.cover.mixture.log_density(self._drawn.x))
        pool = _joined([drawn, *self._surveys])
        inverse_weights = np.exp(np.minimum(pool.log_proposal + self._log_integral - pool.log_density, 100))
        expected = len(drawn.chance) + len(self._surveys) * _BLOCK_CANDIDATES * inverse_weights
        return pool, 1 / (pool.chance * expected)

    def _pick(self, points: Points, masses: Array, count: int) -> Array:
        return points.x[:, np.unique(self._generator.choice(len(masses), count, p=masses / masses.sum()))]

    def refit(self) -> None:
        """Points with a large weight count for more, since they are what holds chains up."""
        (pool, masses), mixture = self._pool(), self.cover.mixture
        if births := min(_BIRTHS, _MOST_COMPONENTS - len(mixture.shares)):
            weights = self._weights(pool, mixture).clip(*_WEIGHT_RANGE)
            mixture = mixture.grown(self._pick(pool, masses * weights, births))
        for _ in range(2):
            weights = self._weights(pool, mixture).clip(*_WEIGHT_RANGE)
            mixture = mixture.refitted(pool.x, masses * np.sqrt(weights))
        self.cover = replace(self.cover, mixture=mixture, log_norm=self._log_integral + self._guide_offset)

    def refit_guide(self) -> None:
        """A stand-in that errs too much at the tested draws gives way to the target itself."""
        if self._problem.approximate is None:
            return
        wide = self.cover.mixture.draw(2 * _FORCE_POINTS, self._generator)
        x = np.hstack([self._pick(*self._pool(), _FORCE_POINTS), wide])
        force = self._problem.approximate(self.cover.transport.forward(x)[0])
        theta, log_jacobian = self.cover.transport.forward(self._tested.x)
        errors = force.bind(self._problem.target).log_density(theta) + log_jacobian - self._tested.log_density
        good = np.median(np.abs(errors - np.median(errors))) < POOR_FORCE
        self._guide_offset = float(np.median(errors)) if good else 0.0
        self.cover = replace(
            self.cover, force=force if good else None, log_norm=self._log_integral + self._guide_offset
        )

    def scout(self, map: Map) -> None:
        """Add chains from poorly covered points to the draws. They follow ridges that surveys seldom hit."""
        pool, masses = self._pool()
        masses *= self._weights(pool, self.cover.mixture).clip(0, _LARGEST_WEIGHT) ** 2
        starts = [self.cover.transport.forward(self._pick(pool, masses, _SCOUTS))[0] for _ in range(_BLOCKS)]
        tasks = list(zip(starts, self._seed.spawn(_BLOCKS), strict=True))
        self._drawn = _joined([self._drawn, *map(partial(_scout, self._problem.target, self.cover), tasks)])

    def survey(self, map: Map) -> None:
        """Draw from the mixture, and correct the estimate of the target's integral."""
        blocks = list(map(partial(_survey, self._problem.target, self.cover), self._seed.spawn(_BLOCKS)))
        self._surveys = [*self._surveys, *blocks][-_REMEMBERED_ROUNDS * _BLOCKS :]
        latest = _joined(blocks)
        weights = np.exp(latest.log_density - latest.log_proposal - self._log_integral)
        masses = np.minimum(weights, _LARGEST_WEIGHT) / latest.chance
        self._log_integral += float(np.log((1 + masses.sum()) / (_BLOCKS * _BLOCK_CANDIDATES)))
        self._frontier = float((1 + masses[weights > _POORLY_COVERED].sum()) / (1 + masses.sum()))


def learn_cover(
    problem: Problem, histories: Sequence[Array], seed: np.random.SeedSequence, map: Map = map
) -> tuple[Cover | None, Array | None]:
    """A cover learnt from each mode's warm-up (chain, draw, d); None if it misses too much.

    Without a cover, it also says which parameters run away, as those of an improper posterior do.
    """
    with np.errstate(all="ignore"):
        learner = _Learner(problem, histories, seed)
        learner.refit()
        for index in range(_ROUNDS):
            if index % _ROUNDS_PER_GUIDE == 0:
                learner.refit_guide()
            learner.survey(map)
            learner.scout(map)
            learner.refit()
            if index and learner.poorly_covered() < _GOOD:
                break
        learner.refit_guide()
        return (learner.cover, None) if learner.poorly_covered() < _USABLE else (None, learner.runaway())
