"""Fitting the transport map to draws, one layer at a time from the parameters' side."""

from itertools import combinations_with_replacement

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.layers import WIDTH_REACH, Skew, SoftBounds, Triangular, factor_values
from mcmcpdf.inference.transport import Transport

OPT = dict(
    cubic=3,
    widths=True,
    skew=False,
    depth=1,
    soft=1.0,
    near=5.0,
    prune=0.02,
    outer=True,
    quad=16,
    order="wide",
)


def linear(centre: Array, frame: Array) -> Triangular:
    size = len(centre)
    return Triangular(centre[:, None], frame, np.zeros((3, 0), dtype=int), np.zeros((size, 0)), None)


def _principal_frame(x: Array, leading: Array) -> Array:
    """Columns: the `leading` rows of x themselves, then the principal components of what they leave, widest first."""
    size = len(x)
    spread = x.std(axis=1)
    rest = np.setdiff1d(np.arange(size), leading)
    correlation = np.atleast_2d(np.corrcoef(x)) + 1e-12 * np.eye(size)
    slopes = np.linalg.solve(correlation[np.ix_(leading, leading)], correlation[np.ix_(leading, rest)])
    variances, directions = np.linalg.eigh(
        correlation[np.ix_(rest, rest)] - correlation[np.ix_(rest, leading)] @ slopes
    )
    frame = np.zeros((size, size))
    frame[leading, np.arange(len(leading))] = 1
    frame[rest, len(leading) :] = (directions * np.sqrt(np.maximum(variances, 1e-14)))[:, ::-1]
    return spread[:, None] * frame


def _monomials(size: int) -> Array:
    """Factors (3, monomials) of 1, z, the quadratic terms and the leading cubic ones, by their latest coordinate."""
    rows = [(0, 0, 0), *((0, 0, index) for index in range(1, size))]
    rows += [
        (0, *pair) for pair in combinations_with_replacement(range(1, size), 2) if pair[0] <= OPT["quad"]
    ]
    rows += list(combinations_with_replacement(range(1, min(size, OPT["cubic"] + 1)), 3))
    return np.array(sorted(rows, key=max)).T


def _log_widths(residual: Array, squashed: Array) -> Array:
    """Maximum-likelihood coefficients of ln(sd) on (1, squashed), by Fisher scoring."""
    design = np.vstack([np.ones_like(residual), squashed])
    solver = np.linalg.solve(design @ design.T + 1e-9 * np.eye(len(design)), design)
    coefficients = np.zeros(len(design))
    coefficients[0] = np.log(residual.std())
    for _ in range(6):
        squares = (residual * np.exp(-coefficients @ design)) ** 2
        coefficients += 0.4 * solver @ (np.minimum(squares, 25) - 1)
    return coefficients


def _fit_triangular(x: Array, frame: Array, untouched: int = 0) -> tuple[Triangular, Array]:
    """Regress each coordinate of the frame on the earlier residuals. Returns the layer, and those residuals."""
    size, count = x.shape
    centre = x.mean(axis=1, keepdims=True)
    components = np.linalg.solve(frame, x - centre)
    factors = _monomials(size)
    known = np.searchsorted(factors.max(axis=0), np.arange(size), side="right")
    z, features = components.copy(), np.empty((factors.shape[1], count))
    coefficients, widths, spreads = np.zeros((size, factors.shape[1])), np.zeros((size, size)), np.ones(size)
    gram = np.empty((len(features), len(features)))
    for row in range(size):
        new, used = slice(known[row - 1] if row else 0, known[row]), slice(known[row])
        features[new] = factor_values(z[:row], factors[:, new]).prod(axis=0)
        gram[new, used] = features[new] @ features[used].T
        gram[used, new] = gram[new, used].T
        if row < untouched:
            continue
        overlap = features[used] @ components[row]
        ridged = gram[used, used] + 1e-6 * count * np.eye(known[row])
        solution = np.linalg.solve(ridged, overlap)
        spread = (components[row] - solution @ features[used]).std()
        keep = np.flatnonzero((np.abs(solution) > OPT["prune"] * spread) | (factors[1, used] == 0))
        coefficients[row, keep] = np.linalg.solve(ridged[np.ix_(keep, keep)], overlap[keep])
        residual = components[row] - coefficients[row, used] @ features[used]
        squashed = np.tanh(z[: row if OPT["widths"] else 0] / WIDTH_REACH)
        fitted = _log_widths(residual, squashed)
        spreads[row], widths[row, : len(squashed)] = np.exp(fitted[0]), fitted[1:]
        z[row] = residual * np.exp(-fitted[1:] @ squashed) / spreads[row]
    needed = coefficients.any(axis=0)
    layer = Triangular(
        centre,
        frame * spreads,
        factors[:, needed],
        (coefficients / spreads[:, None])[:, needed],
        widths if OPT["widths"] else None,
    )
    return layer, z


def _fit_skew(x: Array) -> Skew:
    """Match each coordinate's quantiles, far into the tails, on a grid of shapes."""
    from scipy.special import ndtr

    z = np.linspace(-3, 3, 25)
    quantiles = np.quantile(x, ndtr(z), axis=1).T
    skew, tail = (
        grid.reshape(-1, 1) for grid in np.meshgrid(np.linspace(-0.8, 0.8, 65), np.geomspace(0.7, 2, 31))
    )
    curves = np.sinh(tail * np.arcsinh(z) + skew)
    weights = np.exp(-(z**2) / 4) / np.exp(-(z**2) / 4).sum()
    centred = curves - (curves @ weights)[:, None]
    norms = centred**2 @ weights
    overlaps = (quantiles * weights) @ centred.T
    best = np.argmax(overlaps**2 / norms, axis=1)
    scale = overlaps[np.arange(len(x)), best] / norms[best]
    shift = quantiles @ weights - scale * (curves @ weights)[best]
    return Skew(skew[best], tail[best], scale[:, None], shift[:, None])


def fit_transport(theta: Array, lower: Array, upper: Array) -> Transport:
    x = np.ascontiguousarray(theta.T)
    layers: list = []
    mean, spread = x.mean(axis=1), x.std(axis=1)
    close = (
        np.minimum(np.quantile(x, 0.002, axis=1) - lower, upper - np.quantile(x, 0.998, axis=1))
        < 0.1 * spread
    )
    near = np.flatnonzero(close)
    none = np.zeros(0, dtype=int)
    if len(near) and OPT["outer"]:
        layer, x = _fit_triangular(x, _principal_frame(x, near), len(near))
        edges = [((bound[near] - mean[near]) / spread[near])[:, None] for bound in (lower, upper)]
        bounds = SoftBounds(np.arange(len(near)), *edges, np.full((len(near), 1), OPT["soft"]))
        x = bounds.inverse(x)
        layers += [layer, bounds]
        frame = np.diag(x.std(axis=1))
    else:
        if len(near):
            bounds = SoftBounds(near, lower[near, None], upper[near, None], OPT["soft"] * spread[near, None])
            x = bounds.inverse(x)
            layers.append(bounds)
        frame = _principal_frame(x, none)
    for depth in range(OPT["depth"]):
        layer, x = _fit_triangular(x, frame)
        layers.append(layer)
        if OPT["skew"]:
            layers.append(_fit_skew(x))
            x = layers[-1].inverse(x)
        frame = np.diag(x.std(axis=1))[:, ::-1]
    return Transport(tuple(reversed(layers)))
