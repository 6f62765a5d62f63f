"""Networks fitted to data replicas, each with its own split into training and validation points.

The method is that of Ball et al., arXiv:0808.1231. The split is made on whitened residuals, which are
independent, so the validation points tell nothing about the training points' noise.
"""

from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.card.network import NetworkPdfs
from mcmcpdf.errors import InputError
from mcmcpdf.fitting.replicas import Replicas, in_tasks, replica_data
from mcmcpdf.fitting.streams import Stream, generator
from mcmcpdf.inference.optimise.lbfgs import train
from mcmcpdf.model.likelihood.errors import ErrorModel
from mcmcpdf.model.likelihood.whitening import Whitening
from mcmcpdf.model.pdfs.network import fresh_networks
from mcmcpdf.model.pdfs.parametrisation import Parametrisation
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.theory.xspace.grid import Grid

NETWORK_BLOCK = 25

_FEWEST_POINTS = 8
_CENTRE_NETWORKS = (2, 4)  # in each round of the t0 iteration
_ATTEMPTS = 3
_POOR = 6.0  # standard deviations above the expected χ² at which training has failed
_SUM_RULE_TOLERANCE = 1e-3
_INTERPOLATION_TOLERANCE = 2e-3
_RANK_TOLERANCE = 1e-7  # single precision resolves no more


class _Trainer:
    """Whitened predictions in single precision. A linear operator is factorised to its numerical rank."""

    def __init__(self, posterior: Posterior, frozen: ErrorModel) -> None:
        pdfs = posterior.card.pdfs
        assert isinstance(pdfs, NetworkPdfs)
        if posterior.data.points < _FEWEST_POINTS:
            raise InputError(f"a network needs at least {_FEWEST_POINTS} data points to split for validation")
        self.posterior, self.network, self.whitening = posterior, pdfs.network, Whitening(frozen)
        basis = posterior.state.basis
        self._parametrisation = Parametrisation(posterior.card, posterior.names, basis.x, dtype=np.float32)
        self._factors = None
        if basis.operator.matrix is not None:
            sizes = np.abs(posterior.node_values(posterior.start, basis.x[0])[0]) + 1e-6
            left, singular, right = np.linalg.svd(self.whitening(basis.operator.matrix.T).T * sizes, False)
            kept = singular > _RANK_TOLERANCE * singular[0]
            factors = (right[kept] / sizes, left[:, kept] * singular[kept])
            self._factors = [np.ascontiguousarray(factor, np.float32) for factor in factors]

    def _objective(
        self, targets: Array, training: Array, theta: Array, rows: Array
    ) -> tuple[Array, Array, Array]:
        values, _, pull_back = self._parametrisation.node_values(theta)
        if self._factors:
            inner, outer = self._factors
            residuals = values @ inner.T @ outer.T - targets[rows]
            fitted = residuals * training[rows]
            on_values = 2 * (fitted @ outer) @ inner
        else:
            predictions, pull_back_operator = self.posterior.state.basis.operator.apply(values, theta[:, :0])
            residuals = (self.whitening(predictions) - targets[rows]).astype(np.float32)
            fitted = residuals * training[rows]
            on_values = pull_back_operator(self.whitening.pull_back(2 * fitted))[0].astype(np.float32)
        chi2, gradient = np.vecdot(fitted, fitted), pull_back(on_values)
        validation = np.vecdot(residuals, residuals) - chi2
        if self.posterior.positivity:
            penalty, slope = self.posterior.positivity.penalty(theta.astype(float))
            chi2, validation, gradient = (
                (own + added).astype(np.float32)
                for own, added in ((chi2, penalty), (validation, penalty), (gradient, slope))
            )
        return chi2, gradient, validation

    def fit(self, values: Array, stream: np.random.Generator) -> Array:
        """One network for each row of data."""
        network, points = self.network, values.shape[1]
        held_out = np.clip(round(network.validation_fraction * points), 1, points - 1)
        training = stream.permuted(np.tile(np.arange(points) >= held_out, (len(values), 1)), axis=1)
        objective = partial(
            self._objective, self.whitening(values).astype(np.float32), training.astype(np.float32)
        )
        starts = fresh_networks(network, len(values), stream).astype(np.float32)
        return train(objective, starts, network.patience, network.max_steps).values.astype(float)

    def chi2(self, theta: Array, values: Array) -> Array:
        residuals = self.whitening(self.posterior.predictions(theta) - values)
        return np.nan_to_num(np.vecdot(residuals, residuals), nan=np.inf)


def sum_rule_errors(posterior: Posterior, theta: Array) -> Array:
    """Each network's largest relative change of normalisation with four times the quadrature's nodes."""
    x = posterior.state.basis.x[:, :1]
    usual, finer = (
        Parametrisation(posterior.card, posterior.names, x, refinement=refinement)
        .normalised(theta.T)
        .terms.amplitudes
        for refinement in (1, 4)
    )
    return np.abs(usual / finer - 1).max(axis=0)


def interpolation_errors(posterior: Posterior, theta: Array) -> Array:
    """Each network's largest error of x f between the evolution's nodes, relative where x f exceeds 1."""
    grid = Grid.reaching(posterior.state.basis.x.min())
    between = np.sqrt(grid.x[1:] * grid.x[:-1])
    at_nodes, exact = (
        posterior.node_values(theta, x).reshape(len(theta), -1, len(x)) for x in (grid.x, between)
    )
    return (np.abs(at_nodes @ grid.interpolation(between).T - exact) / np.maximum(np.abs(exact), 1)).max(
        axis=(1, 2)
    )


def network_centre(posterior: Posterior) -> Array:
    """The best of a few networks fitted to the real data, with the covariance C₀ iterated from the data's."""
    predictions = posterior.data.values
    for round_, count in enumerate(_CENTRE_NETWORKS):
        trainer = _Trainer(posterior, posterior.errors.frozen(predictions))
        stream = generator(posterior.card.seed, Stream.FIT, round_)
        theta = trainer.fit(np.tile(posterior.values, (count, 1)), stream)
        centre = theta[trainer.chi2(theta, posterior.values).argmin()]
        predictions = posterior.predictions(centre)[0]
    return centre


def train_replicas(posterior: Posterior, centre: Array, block: int, count: int = NETWORK_BLOCK) -> Replicas:
    """Train one block. A network starts again if it ends far above the centre's χ², or too sharp."""
    frozen = posterior.errors.frozen(posterior.predictions(centre)[0])
    trainer, values = _Trainer(posterior, frozen), replica_data(posterior, frozen, block)[0][:count]
    # Against a replica, the centre's own χ² follows the noncentral χ² law.
    own, points = trainer.chi2(centre, posterior.values)[0], posterior.data.points
    limit = own + points + _POOR * np.sqrt(2 * points + 4 * own)
    theta, chi2, attempts = np.tile(centre, (count, 1)), np.full(count, np.inf), np.zeros(count, dtype=int)
    passed = np.zeros(count, dtype=bool)
    for attempt in range(_ATTEMPTS):
        if not len(rows := np.flatnonzero(~passed)):
            break
        theta[rows] = trainer.fit(
            values[rows], generator(posterior.card.seed, Stream.REPLICAS, block, attempt)
        )
        chi2[rows] = trainer.chi2(theta[rows], values[rows])
        passed[rows] = (chi2[rows] <= limit) & (sum_rule_errors(posterior, theta[rows]) < _SUM_RULE_TOLERANCE)
        passed[rows] &= interpolation_errors(posterior, theta[rows]) < _INTERPOLATION_TOLERANCE
        attempts[rows] += 1
    return Replicas(theta, chi2, passed, attempts)


def all_networks(
    posterior: Posterior, centre: Array, count: int, size: int = NETWORK_BLOCK, map: Map = map
) -> Replicas:
    """The first `count` networks, in blocks of this `size`."""
    return in_tasks(partial(train_replicas, posterior, centre, count=size), size, count, centre, map)
