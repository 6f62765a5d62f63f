"""What is measured of every sampler: effective samples per CPU second, of its slowest parameter."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from mcmcpdf.arrays import Array

_TAILS = (0.05, 0.95)
_FORGOTTEN = 0.1  # an autocorrelation below which the rest of the sum is taken as exponential
_SLOWEST = 3


@dataclass
class Clock:
    """CPU seconds of this process."""

    seconds: float = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        """Count the block's time."""
        start = time.process_time()
        yield
        self.seconds += time.process_time() - start


def our_rates(theta: Array, seconds: float) -> Array:
    """The smallest bulk and tail ESS per second of mixed chains (chain, draw, d), as ArviZ counts them."""
    with warnings.catch_warnings(action="ignore"):
        import arviz

        columns = np.moveaxis(theta, 2, 0)
        sizes = [min(arviz.ess(column, method=kind) for column in columns) for kind in ("bulk", "tail")]
    return np.array(sizes) / seconds


def autocorrelation_times(values: Array, variance: float) -> Array:
    """Draws per effective draw, for each column of chains (chain, draw, d) whose true variance is known.

    The autocorrelation comes from how far the chains move in a given time, so their independent starts count
    for nothing. Where they are too short for it to vanish, it is continued as an exponential.
    """
    lags = np.unique(np.geomspace(1, max(1, values.shape[1] // 2), 40).astype(int))
    moved = np.array([((values[:, lag:] - values[:, :-lag]) ** 2).mean(axis=(0, 1)) for lag in lags])
    times = []
    for correlations in (1 - moved / (2 * variance)).T:
        end = np.append(np.flatnonzero(correlations < _FORGOTTEN), len(lags) - 1)[0]
        summed = np.interp(np.arange(1, lags[end] + 1), lags, correlations).sum()
        last = np.clip(correlations[end], 1e-9, 1 - 1e-4)
        times.append(1 + 2 * (summed + last / np.expm1(-np.log(last) / lags[end])))
    return np.maximum(times, 0.3)


def _slowest_time(values: Array, variance: float) -> float:
    """Each half of the run picks the slowest columns, and the other half measures them.

    The largest of many noisy times would be too long, and would flatter us.
    """
    first, second = (autocorrelation_times(half, variance) for half in np.array_split(values, 2, axis=1))
    picked = [second[np.argsort(first)[-_SLOWEST:]], first[np.argsort(second)[-_SLOWEST:]]]
    return float(np.median(picked))


def peer_rates(theta: Array, seconds: float, reference: Array) -> Array:
    """Bulk and tail ESS per second of chains (chain, draw, d), ranked among `reference` draws (n, d)."""
    pairs = zip(np.sort(reference.T), np.moveaxis(theta, 2, 0), strict=True)
    ranks = (np.stack([np.searchsorted(*pair) for pair in pairs], axis=2) + 0.5) / (len(reference) + 1)
    in_tails = np.concatenate([ranks < _TAILS[0], ranks > _TAILS[1]], axis=2).astype(np.float32)
    times = _slowest_time(ndtri(ranks), 1.0), _slowest_time(in_tails, _TAILS[0] * _TAILS[1])
    return theta[..., 0].size / np.array(times) / seconds
