"""Distributions with known answers, and a short way to sample them."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from mcmcpdf.analysis import thermalisation_cut
from mcmcpdf.inference.mcmc.chains import run_chains
from mcmcpdf.inference.warm_up.problem import Mode, Problem
from mcmcpdf.inference.warm_up.tuning import warm_up


@dataclass
class Gaussian:
    covariance: np.ndarray
    lower: float = -np.inf

    def __post_init__(self):
        self.precision = np.linalg.inv(self.covariance)

    def log_density(self, theta):
        return np.where(theta[:, 0] > self.lower, -np.vecdot(theta @ self.precision, theta) / 2, -np.inf)

    def gradient(self, theta):
        return -theta @ self.precision


class Banana:
    """Haario's twisted Gaussian: x / 10 and y + 0.1 x² - 10 are standard normal."""

    covariance = np.diag([100.0, 1.0])
    mode = np.array([0.0, 10.0])

    @staticmethod
    def normals(theta):
        return np.stack([theta[..., 0] / 10, theta[..., 1] + 0.1 * theta[..., 0] ** 2 - 10], axis=-1)

    def log_density(self, theta):
        return -(self.normals(theta) ** 2).sum(axis=1) / 2

    def gradient(self, theta):
        first, second = self.normals(theta).T
        return np.column_stack([-first / 10 - 0.2 * theta[:, 0] * second, -second])


class Funnel:
    """Neal's funnel: v is standard normal times 1.5, and each x has the width exp(v)."""

    @staticmethod
    def normals(theta):
        return np.concatenate([theta[..., :1] / 1.5, theta[..., 1:] * np.exp(-theta[..., :1])], axis=-1)

    def log_density(self, theta):
        return -(self.normals(theta) ** 2).sum(axis=1) / 2 - (theta.shape[1] - 1) * theta[:, 0]

    def gradient(self, theta):
        x = self.normals(theta)[:, 1:]
        on_v = -theta[:, 0] / 1.5**2 + (x**2 - 1).sum(axis=1)
        return np.column_stack([on_v, -x * np.exp(-theta[:, :1])])


@dataclass
class FixedSurrogate:
    surrogate: object

    def bind(self, target):
        return self.surrogate


def tuned(target, mode, covariance, method="hmc", lower=None, fit_surrogate=None, seed=1):
    unbounded = np.full(len(mode), np.inf)
    problem = Problem(target, -unbounded if lower is None else lower, unbounded, fit_surrogate)
    return warm_up(
        problem, [Mode(mode, covariance)], method, np.random.SeedSequence(seed), maps_only=True
    ).sampler


def sample(target, sampler, chains=256, draws=120, thin=1):
    """Draws (chain, draw, d) after the thermalisation cut."""
    generator = np.random.default_rng(7)
    result = run_chains(sampler, target, sampler.start(target, chains, generator), draws, generator, thin)
    return result.theta[:, thermalisation_cut(result.log_density).cut :]


def assert_standard_normal(draws):
    """Moments within five errors taken from the scatter between chains, and KS on far-apart draws."""
    for power, expected in ((1, 0), (2, 1), (4, 3)):
        means = (draws**power).mean(axis=1)
        pulls = (means.mean(axis=0) - expected) / stats.sem(means, axis=0)
        assert np.abs(pulls).max() < 5, (power, pulls)
    spaced = draws[:, ::-25].reshape(-1, draws.shape[2])
    assert stats.kstest(spaced, "norm", axis=0).pvalue.min() > 1e-3 / draws.shape[2]
