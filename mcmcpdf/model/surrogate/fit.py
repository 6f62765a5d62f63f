"""Fitting a cheap stand-in for the posterior, which steers trajectories. Only the exact density accepts them.

χ² is expanded in a few coordinates (see `expansion`). Those are fitted, on warm-up draws, as linear functions
of each term's values at a few nodes. The cost does not depend on the number of data points, and everything
runs in single precision. The coordinates are also linear in features of the sets' offsets and scales.
Each scale also reweights them.
Positivity adds coordinates that count only where they are negative.
"""

from functools import lru_cache

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.pdfs.parametrisation import Parametrisation, summand_flavours
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.surrogate.coordinates import expand, expanded_chi2
from mcmcpdf.model.surrogate.density import StandIn, theory_powers
from mcmcpdf.records import record

_NODE_COUNTS = (8, 10, 12, 16, 20, 28)
_USELESS_CHI2 = 3000.0  # points further above the best would only spoil the conditioning
_GOOD_ENOUGH = 0.01  # root mean square error in χ² that more nodes are not worth reducing
_WALL_WIDTH = 0.25  # the least, in the observable's spread: trajectories cannot follow a steeper wall
_COUPLING_RIDGE = 1e-5
_MOST_PRODUCTS = 300  # of a scale with a coordinate
_ROUNDING = 2e-6  # the relative noise of single precision on a node value

_bound = lru_cache(maxsize=8)(StandIn)


@record
class ForceFit:
    x: Array  # (terms, nodes)
    quadrature: Array  # (terms, 2, nodes): the sum rules' integrals from the same nodes
    theory_centre: Array
    theory_width: Array
    matrix: Array  # (powers of the theory parameters, coordinates, terms × nodes)
    offset: Array  # (coordinates,)
    skews: Array
    direct: Array  # (coordinates, features of the sets' parameters)
    walls: int  # how many of the last rows are positivity's
    couplings: Array | None = None  # (scales, coordinates, coordinates): the change with each 1 / scale
    inverse_scales: Array | None = None  # their means

    def bind(self, target: Posterior) -> StandIn:
        return _bound(target, self)


def _ridge(features: Array, targets: Array, sizes: Array) -> Array:
    """Least squares for features (n, m) with rounding noise in proportion to `sizes` (terms, nodes).

    A node at which its term has all but vanished gets no large weight. Any further features have size 1.
    """
    sizes = np.maximum(sizes, 0.01 * sizes.max(axis=-1, keepdims=True) + 1e-30).ravel()
    sizes = np.pad(sizes, (0, features.shape[1] - len(sizes)), constant_values=1)
    scaled = features / sizes
    gram = scaled.T @ scaled
    gram[np.diag_indices_from(gram)] += len(features) * _ROUNDING**2
    return np.linalg.solve(gram, scaled.T @ targets).T / sizes


def _root_mean_square(values: Array) -> Array:
    return np.sqrt((values**2).mean(axis=0))


def _wall_heights(posterior: Posterior, theta: Array) -> Array:
    """The constrained observables that come near zero, in units of walls wide enough to steer by."""
    if posterior.positivity is None:
        return theta[:, :0]
    heights = posterior.positivity.heights(theta)
    spread = np.subtract(*np.quantile(heights, [0.84, 0.16], axis=0)) / 2
    return (heights / np.maximum(1, _WALL_WIDTH * spread))[:, heights.min(axis=0) < spread]


def _coupled(fitted: Array, targets: Array, changes: Array, weights: Array) -> tuple[Array, Array]:
    """The coordinates with their products with the `changes` of 1 / scale added, and the couplings."""
    size, scales = fitted.shape[1], changes.shape[1]
    if not scales:
        return fitted, np.zeros((0, size, size))
    widest = np.argsort(-_root_mean_square(fitted * weights[:, None]))[: max(1, _MOST_PRODUCTS // scales)]
    products = (changes[..., None] * fitted[:, None, widest]).reshape(len(fitted), -1)
    weighted = products * weights[:, None]
    gram = weighted.T @ weighted
    gram[np.diag_indices_from(gram)] += _COUPLING_RIDGE * len(fitted)
    solution = np.linalg.solve(gram, weighted.T @ ((targets - fitted) * weights[:, None]))
    couplings = np.zeros((scales, size, size))
    couplings[..., widest] = solution.reshape(scales, -1, size).mT
    return fitted + products @ solution, couplings


def fit_force(posterior: Posterior, theta: Array) -> ForceFit:
    """Fit the stand-in to the posterior at the points `theta`, giving less weight to improbable ones."""
    chi2 = posterior.chi2(theta)
    useful = np.isfinite(chi2) & (chi2 <= max(chi2.min() + _USELESS_CHI2, np.median(chi2)))
    theta, excess = theta[useful], chi2[useful] - chi2.min()
    weights = 1 / (1 + (excess / (3 * theta.shape[1] + 10)) ** 2)
    weights /= _root_mean_square(weights)
    coordinates, skews = expand(
        excess, posterior.residuals(theta), posterior.predictions(theta), weights, theta.shape[1]
    )
    heights = _wall_heights(posterior, theta)
    targets = np.column_stack([coordinates, heights])
    direct = posterior.set_parameters.features(theta.T)[0].T if posterior.set_parameters else theta[:, :0]
    inverse = 1 / theta[:, posterior.columns.scales]
    mean_inverse = weights**2 @ inverse / (weights @ weights)
    mean_target = np.average(targets, axis=0, weights=weights**2)
    theory = theta[:, posterior.predictor.theory_columns]
    centre, width = theory.mean(axis=0), theory.std(axis=0) + 1e-12
    powers = theory_powers(((theory - centre) / width).T)
    all_x = posterior.state.basis.x[summand_flavours(posterior.card)]
    exact = posterior.predictor.parametrisation.normalised(theta.T).terms

    def with_nodes(count: int) -> tuple[float, ForceFit]:
        nodes = ((np.arange(count) + 0.5) * all_x.shape[1] / count).astype(int)
        shapes = exact.shapes[:, nodes].mT * weights[:, None]
        moments = exact.moments.transpose(1, 2, 0) * weights[:, None]
        quadrature = np.array(
            [_ridge(*pair, _root_mean_square(pair[0])) for pair in zip(shapes, moments, strict=True)]
        )
        values = (
            Parametrisation(posterior.card, posterior.names, posterior.state.basis.x[:, nodes], quadrature)
            .normalised(theta.T)
            .values
        )
        features = (powers[:, None] * values.reshape(-1, len(theta))).reshape(-1, len(theta)).T
        sizes = _root_mean_square(features * weights[:, None]).reshape(-1, count)
        features = np.hstack([features, direct])
        mean = np.average(features, axis=0, weights=weights**2)
        matrix = _ridge(
            (features - mean) * weights[:, None], (targets - mean_target) * weights[:, None], sizes
        )
        fitted, couplings = _coupled(
            (features - mean) @ matrix.T + mean_target, targets, inverse - mean_inverse, weights
        )
        expanded, walls = np.hsplit(fitted, [coordinates.shape[1]])
        missed = (np.minimum(walls, 0) - np.minimum(heights, 0)).sum(axis=1)
        error = _root_mean_square(weights * (expanded_chi2(expanded.T, skews) - excess + missed))
        on_nodes, on_direct = np.hsplit(matrix, [sizes.size])
        by_power = on_nodes.reshape(len(matrix), len(powers), -1).transpose(1, 0, 2)
        offset = matrix @ mean - mean_target
        return float(error), ForceFit(
            all_x[:, nodes],
            quadrature,
            centre,
            width,
            by_power,
            offset,
            skews,
            on_direct,
            heights.shape[1],
            couplings,
            mean_inverse,
        )

    fits = [with_nodes(count) for count in sorted({min(count, all_x.shape[1]) for count in _NODE_COUNTS})]
    enough = 1.3 * min(error for error, _ in fits) + _GOOD_ENOUGH
    return next(fit for error, fit in fits if error <= enough)
