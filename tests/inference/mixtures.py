"""Mixtures of normal distributions, whose weights and integral are known."""

import numpy as np
from scipy.special import logsumexp, softmax

from mcmcpdf.inference.warm_up.problem import Mode, Problem

EDGE = 20.0
LOG_INTEGRAL = -3.7


class Box:
    def __init__(self, size):
        self.size = size

    def log_density(self, theta):
        return np.where((np.abs(theta) <= EDGE).all(axis=1), -self.size * np.log(2 * EDGE), -np.inf)

    def draw(self, count, generator):
        return generator.uniform(-EDGE, EDGE, (count, self.size))


class Mixture:
    """Modes of unlike widths and shapes. `bend` shears them along a parabola, which keeps their weights."""

    def __init__(self, size, weights, widths, bend=0.0):
        generator = np.random.default_rng(size)
        self.weights, self.bend, self.prior = np.array(weights), bend, Box(size)
        self.centres = generator.uniform(-3, 3, (len(weights), size))
        self.centres[:, 0] = np.linspace(-11, 11, len(weights))
        turns = np.linalg.qr(generator.standard_normal((len(weights), size, size))).Q
        self.frames = np.reshape(widths, (-1, 1, 1)) * turns * np.geomspace(0.3, 1, size)
        self._inverses = np.linalg.inv(self.frames)
        self._offsets = np.log(weights) - np.linalg.slogdet(self.frames)[1] - size / 2 * np.log(2 * np.pi)
        self.problem = Problem(self, np.full(size, -EDGE), np.full(size, EDGE))
        self.modes = [Mode(*pair) for pair in zip(self.centres, self.frames @ self.frames.mT, strict=True)]

    def _parts(self, theta):
        straight = (theta - self.centres[:, None]) @ self._inverses.mT
        z = straight.copy()
        z[..., 0] -= self.bend * z[..., 1] ** 2
        return self._offsets[:, None] - (z**2).sum(axis=2) / 2, z

    def log_density(self, theta):
        inside = np.isfinite(self.prior.log_density(theta))
        return np.where(inside, LOG_INTEGRAL + logsumexp(self._parts(theta)[0], axis=0), -np.inf)

    def gradient(self, theta):
        scores, z = self._parts(theta)
        z[..., 1] -= 2 * self.bend * z[..., 0] * z[..., 1]
        return -(softmax(scores, axis=0)[..., None] * (z @ self._inverses)).sum(axis=0)

    def shares(self, theta):
        return softmax(self._parts(theta)[0], axis=0).mean(axis=1)
