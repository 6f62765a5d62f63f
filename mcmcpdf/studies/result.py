"""A finished run, for use from Python."""

from collections.abc import Callable
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mcmcpdf.analysis import Estimate, enough_replicas, estimate, jackknife_error
from mcmcpdf.arrays import Array
from mcmcpdf.errors import InputError
from mcmcpdf.fitting.from_card import Posterior
from mcmcpdf.store import StoredResult, open_result
from mcmcpdf.studies.ensemble import Ensemble


def load(folder: str | PathLike[str]) -> "Result":
    """Open the run in `folder`. Only its result.h5 is read."""
    return Result(open_result(Path(folder)))


class Result(Ensemble):
    """The draws after the thermalisation cut, chain by chain; for a run without chains, its replicas."""

    def __init__(self, stored: StoredResult) -> None:
        self.stored, self.fit, self.verdict = stored, stored.fit, stored.verdict
        posterior = Posterior(stored.card, stored.data, stored.state)
        fits = stored.replicas
        self.replicas = (
            Ensemble(posterior, fits.theta[fits.converged]) if fits and fits.converged.any() else None
        )
        if stored.chains:
            super().__init__(posterior, stored.theta().reshape(-1, len(posterior.names)))
        elif self.replicas:
            super().__init__(posterior, self.replicas.theta)
        else:
            raise InputError(f"{stored.path}: the run has neither chains nor a converged replica")

    @cached_property
    def samples(self) -> dict[str, Array]:
        """Each parameter's values (chain, draw)."""
        return {name: self.by_chain(column) for name, column in zip(self.names, self.theta.T, strict=True)}

    @property
    def best_fit(self) -> Ensemble | None:
        return None if self.fit is None else Ensemble(self.posterior, self.fit.values)

    @property
    def replicas_are_sound(self) -> bool:
        """False if so many fits failed that the others may give too narrow a band."""
        return self.stored.replicas is None or enough_replicas(self.stored.replicas.converged)

    def by_chain(self, values: ArrayLike) -> Array:
        """Values (samples, ...) as (chain, draw, ...). Replicas count as one chain of independent draws."""
        values = np.asarray(values, dtype=float)
        if values.shape[:1] != (len(self),):
            raise InputError(
                f"expected one value for each of the {len(self)} samples, not the shape {values.shape}"
            )
        return values.reshape(max(self.stored.chains, 1), -1, *values.shape[1:])

    def estimate(self, quantity: ArrayLike | Callable[[Ensemble], ArrayLike]) -> Estimate | list[Estimate]:
        """Estimates with their Monte Carlo errors, from values per sample or a function that gives them.

        Values (samples, k) give a list of k estimates.
        """
        values = self.by_chain(quantity(self) if callable(quantity) else quantity)
        if values.ndim == 2:
            return estimate(values)
        return [estimate(column) for column in np.moveaxis(values.reshape(*values.shape[:2], -1), 2, 0)]

    def jackknife(self, function: Callable[..., Array], *quantities: ArrayLike) -> tuple[Array, Array]:
        """`function` of the means of the quantities, such as a covariance, and its Monte Carlo error."""
        values = np.stack(np.broadcast_arrays(*map(self.by_chain, quantities)), axis=-1)

        def of_means(means: Array) -> Array:
            return function(*np.moveaxis(means, -1, 0))

        return of_means(values.mean(axis=(0, 1))), jackknife_error(values, function=of_means)
