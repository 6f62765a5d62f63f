"""One local sampler for each mode, and jumps between them (Pompe, Holmes and Łatuszyński, arXiv:1812.02609).

Each chain carries the label of a mode. The joint density of theta and its label is the target times
P(label | theta), for any choice of that probability, so its sum over the labels is the target. Drawing the
label, jumping and moving within a mode each leave the joint density unchanged, and the modes get their exact
weights however rough `log_masses` are.
"""

from functools import partial
from typing import TypeAlias

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.mcmc.chains import OVERDISPERSION, Chains
from mcmcpdf.inference.mcmc.hmc import Hmc
from mcmcpdf.inference.mcmc.metropolis import RandomWalk
from mcmcpdf.inference.mcmc.mixture import choose
from mcmcpdf.inference.target import Target
from mcmcpdf.inference.transport.transport import MappedStudent
from mcmcpdf.records import record

LocalSampler: TypeAlias = Hmc | RandomWalk

_BETWEEN_JUMPS = 5  # transitions; a light mode's share is no better known than chains change mode
_JUMP_TRIES = 4


@record
class ModeSampler:
    """With one mode, it is that mode's own sampler."""

    modes: tuple[LocalSampler, ...]
    log_masses: Array  # roughly

    def shares(self, power: float = 1.0) -> Array:
        """In proportion to this power of the modes' masses."""
        shares = np.exp(power * (self.log_masses - self.log_masses.max()))
        return shares / shares.sum()

    def start(self, target: Target, count: int, generator: np.random.Generator) -> Array:
        """Overdispersed starts (count, d), of which light modes get more than their share."""
        labels = generator.choice(len(self.modes), count, p=self.shares(0.5))
        z = OVERDISPERSION * generator.standard_normal((self.modes[0].transport.size, count))
        theta = np.empty(z.shape[::-1])
        for label in np.unique(labels):
            theta[labels == label] = self.modes[label].disperse(target, z[:, labels == label])
        return theta

    def advance(self, target: Target, theta: Array, draws: int, generator: np.random.Generator) -> Chains:
        """The next states of the chains at theta (n, d)."""
        if len(self.modes) == 1:
            return self.modes[0].advance(target, theta, draws, generator)
        pieces: list[Chains] = []
        for done in range(0, draws, _BETWEEN_JUMPS):
            pieces.append(self._jump_and_move(target, theta, min(_BETWEEN_JUMPS, draws - done), generator))
            theta = pieces[-1].theta[:, -1]
        return Chains.joined(pieces)

    def log_memberships(self, theta: Array) -> Array:
        """ln P(label | theta) (modes, n), were each mode a Student's t in the coordinates of its map."""
        scores = np.array([MappedStudent(mode.transport).log_density(theta) for mode in self.modes])
        scores = np.maximum(scores + (self.log_masses - self.log_masses.max())[:, None], -1e6)
        return scores - np.logaddexp.reduce(scores, axis=0)

    def _log_membership(self, label: int, theta: Array) -> Array:
        return self.log_memberships(theta)[label]

    def _jump_and_move(
        self, target: Target, theta: Array, draws: int, generator: np.random.Generator
    ) -> Chains:
        theta, labels = theta.copy(), choose(np.exp(self.log_memberships(theta)), generator)
        for _ in range(_JUMP_TRIES):
            self._jump(target, theta, labels, generator)
        chains = Chains.empty(len(theta), draws, theta.shape[1])
        for label in np.unique(labels):
            rows, log_weight = labels == label, partial(self._log_membership, label)
            part = self.modes[label].advance(target, theta[rows], draws, generator, log_weight)
            for whole, column in zip(chains, part, strict=True):
                whole[rows] = column
        return chains

    def _jump(self, target: Target, theta: Array, labels: Array, generator: np.random.Generator) -> None:
        """Offer each chain a point of another mode's map, at the same distance from its centre, in place."""
        destinations = generator.choice(len(self.modes), len(theta), p=self.shares())
        for source, destination in np.unique([labels, destinations], axis=1).T:
            if source == destination:
                continue
            rows = np.flatnonzero((labels == source) & (destinations == destination))
            z = self.modes[source].transport.inverse(theta[rows])
            turned = generator.standard_normal(z.shape)
            turned *= np.linalg.norm(z, axis=0) / np.linalg.norm(turned, axis=0)
            log_ratio = np.zeros(len(rows))
            for sign, label, position in ((-1, source, z), (1, destination, turned)):
                image, log_jacobian = self.modes[label].transport.forward(position)
                joint = target.log_density(image) + self._log_membership(label, image)
                log_ratio += sign * (joint + log_jacobian - self.log_masses[label])
            accepted = np.log(generator.random(len(rows))) < log_ratio
            theta[rows[accepted]], labels[rows[accepted]] = image[accepted], destination
            destinations[rows] = labels[rows]
