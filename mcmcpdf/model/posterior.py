"""The posterior density of a run card, for batches of parameter vectors."""

from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mcmcpdf.arrays import Array, Map
from mcmcpdf.card import Card, load_card
from mcmcpdf.card.parameters import Parameter
from mcmcpdf.data import Data, load_data
from mcmcpdf.model.covariance import ErrorModel, error_model
from mcmcpdf.model.likelihood import Chi2Parts, Likelihood
from mcmcpdf.model.parametrisation import Parametrisation, term_flavours
from mcmcpdf.model.predictor import Basis, Predictor, chunks, fine_basis
from mcmcpdf.model.priors import Prior
from mcmcpdf.model.starts import scatter
from mcmcpdf.records import record
from mcmcpdf.theory import Operator, build_operator

# Freeing one large block raises glibc's mmap threshold for good (mallopt(3)), so that the temporaries of
# each evaluation reuse their pages.
np.empty(30 << 20, dtype=np.uint8)


@record
class PosteriorState:
    """What a posterior needs besides its card and data."""

    basis: Basis
    t0: Array | None = None  # the predictions that scale the correlated errors, if the card asks for t0
    centre: Array | None = None  # the parameters near which χ² is fastest
    values: Array | None = None  # pseudo-data to fit; the errors still follow the measured values


class Posterior:
    """ln(density) = -χ²/2 + ln(prior), up to a constant. `theta` has shape (n, len(names))."""

    def __init__(self, card: Card, data: Data, state: PosteriorState) -> None:
        self.card, self.data, self.state = card, data, state
        free = {name: entry for name, entry in card.parameters.items() if isinstance(entry, Parameter)}
        self.names = list(free)
        self.start = np.array([entry.start for entry in free.values()])
        self.prior = Prior(list(free.values()))
        self.predictor = Predictor(card, self.names, state.basis)
        lower, upper = self.predictor.parametrisation.terms.support()
        self.lower, self.upper = np.maximum(lower, self.prior.lower), np.minimum(upper, self.prior.upper)
        self.values = data.values if state.values is None else state.values

    @classmethod
    def from_card(cls, path: str | PathLike[str]) -> Self:
        card = load_card(Path(path))
        return cls.build(card, load_data(card.data))

    @classmethod
    def build(cls, card: Card, data: Data, map: Map = map) -> Self:
        """Build the operator, and choose a compact basis for it."""
        fine = cls(card, data, PosteriorState(fine_basis(build_operator(card, data, map=map))))
        probes = scatter(fine, fine.start, np.full(48, 0.1), np.random.default_rng(0))
        sizes = np.hypot(data.values, np.sqrt(fine.errors.variances(data.values)))
        posterior = fine.changed(basis=fine.predictor.compact(np.vstack([fine.start, probes]), sizes).basis)
        if card.likelihood.normalisation == "t0":
            from mcmcpdf.model.fit import self_consistent_t0

            return posterior.changed(t0=self_consistent_t0(posterior, map))
        return posterior

    def changed(self, **changes: Any) -> Self:
        """A copy with other values for some fields of its state."""
        return type(self)(self.card, self.data, replace(self.state, **changes))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.card, self.data, self.state)

    @cached_property
    def errors(self) -> ErrorModel:
        return error_model(self.data, self.card.likelihood, self.state.t0)

    @cached_property
    def likelihood(self) -> Likelihood:
        centre = self.state.centre
        predictions = self.data.values if centre is None else self.predictions(centre)[0]
        return Likelihood(self.errors, predictions, self.values - predictions)

    def _batch(self, theta: ArrayLike) -> Array:
        theta = np.atleast_2d(np.asarray(theta, dtype=np.float64))
        if theta.ndim != 2 or theta.shape[1] != len(self.names):
            raise ValueError(
                f"theta has shape {theta.shape}, not (n, {len(self.names)}) for {', '.join(self.names)}"
            )
        return theta

    def _evaluate(self, theta: Array, with_gradient: bool) -> tuple[Array, Array]:
        """χ², infinite outside the support, and if asked its gradient, zero there."""
        chi2, gradient = np.empty(len(theta)), np.zeros_like(theta)
        inside = self.prior.contains(theta)
        if not inside.all():
            theta = np.where(inside[:, None], theta, self.start)
        with np.errstate(all="ignore"):
            for rows in chunks(len(theta)):
                predictions, allowed, pull_back = self.predictor.evaluate(theta[rows])
                allowed &= np.vecdot(predictions, predictions) < 1e60
                predictions[~allowed] = self.data.values
                inside[rows] &= allowed
                chi2[rows], derivatives = self.likelihood.evaluate(
                    predictions, self.values - predictions, with_gradient
                )
                if with_gradient:
                    gradient[rows] = pull_back(np.subtract(*derivatives()))
        outside = ~(inside & np.isfinite(chi2) & np.isfinite(gradient).all(axis=1))
        chi2[outside], gradient[outside] = np.inf, 0
        return chi2, gradient

    def objective(self, theta: ArrayLike, with_gradient: bool = True) -> tuple[Array, Array]:
        """-2 ln(density), which is χ² under uniform priors, and its gradient."""
        theta = self._batch(theta)
        value, gradient = self._evaluate(theta, with_gradient)
        if len(self.prior.shaped):
            inside = np.isfinite(value)
            with np.errstate(all="ignore"):
                penalty, slope = self.prior.penalty(theta[inside])
            value[inside] += np.nan_to_num(penalty, nan=np.inf, posinf=np.inf)
            gradient[inside] += np.nan_to_num(slope)
        return value, gradient

    def log_density(self, theta: ArrayLike) -> Array:
        """ln(density) for each row; -inf outside the support."""
        return -0.5 * self.objective(theta, with_gradient=False)[0]

    def gradient(self, theta: ArrayLike) -> Array:
        """The gradient of `log_density` for each row; zero outside the support."""
        return -0.5 * self.objective(theta)[1]

    def chi2(self, theta: ArrayLike) -> Array:
        return self._evaluate(self._batch(theta), with_gradient=False)[0]

    def predictions(self, theta: ArrayLike) -> Array:
        """Predictions (n, points) in the data's order and units."""
        return self.predictor(self._batch(theta))

    def chi2_parts(self, theta: ArrayLike) -> Chi2Parts:
        predictions = self.predictions(theta)
        pieces = [
            self.likelihood.parts(predictions[rows], self.values - predictions[rows])
            for rows in chunks(len(predictions))
        ]
        return Chi2Parts(*(np.concatenate(column) for column in zip(*pieces, strict=True)))

    def residuals(self, theta: ArrayLike) -> Array:
        """Whitened residuals (n, points), whose squares add up to nearly χ² near the centre."""
        return self.likelihood.whitening(self.values - self.predictions(theta))

    def observable(self, operator: Operator) -> Predictor:
        """The function of theta that an operator on the evolution's grid computes."""
        return Predictor(self.card, self.names, fine_basis(operator))

    def node_values(self, theta: ArrayLike, x: Array) -> Array:
        """The input PDFs x f (n, flavours × len(x)), with 0 < x < 1."""
        nodes = np.tile(x, (len(term_flavours(self.card)), 1))
        return Parametrisation(self.card, self.names, nodes).node_values(self._batch(theta))[0]

    def theory_values(self, theta: ArrayLike, names: tuple[str, ...]) -> Array:
        return self._batch(theta)[:, [self.names.index(name) for name in names]]

    def basis_error(self, theta: ArrayLike) -> float:
        """The largest change of χ² over the rows when the evolution's own grid replaces the compact basis."""
        fine = self.changed(basis=fine_basis(build_operator(self.card, self.data)))
        return float(np.abs(fine.chi2(theta) - self.chi2(theta)).max())
