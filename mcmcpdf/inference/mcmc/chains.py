"""Running a block of chains with frozen tuning, about one mode or between several."""

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.mcmc.chart import Chains, Chart
from mcmcpdf.inference.mcmc.hmc import hmc
from mcmcpdf.inference.mcmc.metropolis import walk
from mcmcpdf.inference.mcmc.mixture import choose
from mcmcpdf.inference.mcmc.mixture_moves import Cover, leap
from mcmcpdf.inference.target import Target
from mcmcpdf.inference.transport.transport import Transport
from mcmcpdf.records import record

_OVERDISPERSION = 1.5
_BETWEEN_JUMPS = 10  # transitions
_JUMP_TRIES = 4
_UNTHINNED = 500  # transitions held in memory at once


@record
class Tuning:
    """One chart for each mode that carries weight. If there is a cover, chains use that instead."""

    charts: tuple[Chart, ...]
    cover: Cover | None = None
    runaway: Array | None = None  # the parameters in which warm-up found the posterior improper


def _choose_modes(
    charts: tuple[Chart, ...], power: float, count: int, generator: np.random.Generator
) -> Array:
    """Modes drawn in proportion to this power of their masses."""
    log_masses = np.array([[chart.log_mass] for chart in charts])
    return choose(np.tile(np.exp(power * (log_masses - log_masses.max())), count), generator)


def disperse(target: Target, transport: Transport, z: Array) -> Array:
    """The images of z (d, n), each drawn towards the centre until its density is not absurd."""
    with np.errstate(all="ignore"):
        floor = target.log_density(transport.forward(0 * z[:, :1])[0])[0] - 2 * len(z) - 5
        theta, waiting = np.empty(z.shape[::-1]), np.arange(z.shape[1])
        for shrink in (*0.8 ** np.arange(40), 0.0):
            theta[waiting] = transport.forward(shrink * z[:, waiting])[0]
            waiting = waiting[~(target.log_density(theta[waiting]) > floor)]
            if not len(waiting):
                break
    return theta


def _scattered(target: Target, cover: Cover, count: int, generator: np.random.Generator) -> Array:
    """Draws of the widened mixture, from the more probable half of them."""
    with np.errstate(all="ignore"):
        theta = cover.transport.forward(cover.mixture.draw(2 * count, generator, _OVERDISPERSION))[0]
        return theta[np.sort(np.argsort(-target.log_density(theta))[:count])]


def start_chains(target: Target, tuning: Tuning, count: int, generator: np.random.Generator) -> Array:
    """Overdispersed starts (count, d), of which light modes get more than their share."""
    if tuning.cover:
        return _scattered(target, tuning.cover, count, generator)
    modes = _choose_modes(tuning.charts, 0.5, count, generator)
    size = tuning.charts[0].transport.size
    z = _OVERDISPERSION * generator.standard_normal((size, count))
    theta = np.empty((count, size))
    for mode, chart in enumerate(tuning.charts):
        if (rows := modes == mode).any():
            theta[rows] = disperse(target, chart.transport, z[:, rows])
    return theta


def log_memberships(charts: tuple[Chart, ...], theta: Array) -> Array:
    """ln P(mode | theta) (modes, n), were each mode a heavy-tailed distribution in its own chart."""
    size = theta.shape[1]
    scores = np.empty((len(charts), len(theta)))
    for score, chart in zip(scores, charts, strict=True):
        z = chart.transport.inverse(theta)
        score[:] = (
            chart.log_mass
            - (size + 10) / 2 * np.log1p((z**2).sum(axis=0) / 10)
            - chart.transport.forward(z)[1]
        )
    scores[~np.isfinite(scores)] = -1e6
    return scores - np.logaddexp.reduce(scores, axis=0)


class _Labelled:
    """The joint density of theta and one mode's label, whose sum over labels is the target."""

    def __init__(self, target: Target, charts: tuple[Chart, ...], mode: int) -> None:
        self._target, self._charts, self._mode = target, charts, mode

    def log_density(self, theta: Array) -> Array:
        return self._target.log_density(theta) + log_memberships(self._charts, theta)[self._mode]

    def gradient(self, theta: Array) -> Array:
        """The target's own, which serves as a guide."""
        return self._target.gradient(theta)


def _advance(
    chart: Chart, target: Target, guide: Target, theta: Array, draws: int, generator: np.random.Generator
) -> Chains:
    if chart.walk is None:
        return hmc(chart, target, guide, theta, draws, generator)
    return walk(chart, target, theta, draws, generator)


def _jump(
    target: Target, charts: tuple[Chart, ...], theta: Array, labels: Array, generator: np.random.Generator
) -> None:
    """Offer each chain a point of another chart, at the same distance from its centre. Works in place.

    The jumps give the modes their exact weights (Pompe, Holmes and Łatuszyński, arXiv:1812.02609).
    """
    destinations = _choose_modes(charts, 1, len(theta), generator)
    for source, destination in np.unique([labels, destinations], axis=1).T:
        if source != destination:
            rows = np.flatnonzero((labels == source) & (destinations == destination))
            z = charts[source].transport.inverse(theta[rows])
            turned = generator.standard_normal(z.shape)
            turned *= np.linalg.norm(z, axis=0) / np.linalg.norm(turned, axis=0)
            log_ratio = np.zeros(len(rows))
            for sign, mode, position in ((-1, source, z), (1, destination, turned)):
                image, log_jacobian = charts[mode].transport.forward(position)
                log_ratio += sign * (
                    _Labelled(target, charts, mode).log_density(image) + log_jacobian - charts[mode].log_mass
                )
            accepted = np.log(generator.random(len(rows))) < log_ratio
            theta[rows[accepted]], labels[rows[accepted]] = image[accepted], destination
            destinations[rows] = labels[rows]


def _between_modes(
    target: Target, charts: tuple[Chart, ...], theta: Array, draws: int, generator: np.random.Generator
) -> Chains:
    """Each chain draws a label, tries jumps to other modes, and then moves in its mode's chart."""
    theta, labels = theta.copy(), choose(np.exp(log_memberships(charts, theta)), generator)
    for _ in range(_JUMP_TRIES):
        _jump(target, charts, theta, labels, generator)
    chains = Chains.empty(len(theta), draws, theta.shape[1])
    for mode in np.unique(labels):
        chart, rows = charts[mode], labels == mode
        part = _advance(
            chart, _Labelled(target, charts, mode), chart.guide(target), theta[rows], draws, generator
        )
        memberships = log_memberships(charts, part.theta.reshape(-1, theta.shape[1]))[mode]
        part.log_density[:] -= memberships.reshape(-1, draws)
        for whole, column in zip(chains, part, strict=True):
            whole[rows] = column
    return chains


def run_chains(
    target: Target, tuning: Tuning, theta: Array, draws: int, generator: np.random.Generator, thin: int = 1
) -> Chains:
    """Advance the chains at theta (n, d), keeping every `thin`-th state."""
    charts, pieces = tuning.charts, []
    stride = _UNTHINNED if tuning.cover or len(charts) == 1 else _BETWEEN_JUMPS
    with np.errstate(all="ignore"):
        for done in range(0, draws * thin, stride):
            length = min(stride, draws * thin - done)
            if tuning.cover:
                piece = leap(tuning.cover, target, theta, length, generator)
            elif len(charts) == 1:
                piece = _advance(charts[0], target, charts[0].guide(target), theta, length, generator)
            else:
                piece = _between_modes(target, charts, theta, length, generator)
            theta = piece.theta[:, -1]
            pieces.append([column[:, (thin - 1 - done) % thin :: thin].copy() for column in piece])
    return Chains(*(np.concatenate(columns, axis=1) for columns in zip(*pieces, strict=True)))
