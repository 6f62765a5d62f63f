"""What is measured of every sampler. ArviZ counts the effective samples, ours included."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from mcmcpdf.arrays import Array


@dataclass
class Clock:
    seconds: float = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        start = time.process_time()
        yield
        self.seconds += time.process_time() - start


@dataclass(frozen=True)
class Measurement:
    """The smallest ESS over the parameters, and the CPU seconds that it took."""

    sampler: str
    bulk: float
    tail: float
    r_hat: float
    sampling: float
    warm_up: float

    @property
    def rates(self) -> Array:
        return np.array([self.bulk, self.tail]) / self.sampling


def measure(sampler: str, theta: Array, sampling: Clock, warm_up: Clock) -> Measurement:
    """`theta` is (chain, draw, parameter)."""
    with warnings.catch_warnings(action="ignore"):
        import arviz

        columns = np.moveaxis(theta, 2, 0)
        bulk, tail = (min(arviz.ess(column, method=kind) for column in columns) for kind in ("bulk", "tail"))
        halves = (
            columns
            if len(theta) > 1
            else columns[..., : theta.shape[1] // 2 * 2].reshape(len(columns), 2, -1)
        )
        r_hat = max(arviz.rhat(column) for column in halves)
    return Measurement(sampler, float(bulk), float(tail), float(r_hat), sampling.seconds, warm_up.seconds)
