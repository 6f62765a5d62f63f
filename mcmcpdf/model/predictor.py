"""From parameters to predictions: the parametrisation, followed by an operator."""

from collections.abc import Callable, Sequence

import numpy as np

from mcmcpdf.arrays import Array, chunks
from mcmcpdf.card import Card
from mcmcpdf.model.compact_basis import compress, power_laws
from mcmcpdf.model.pdfs.form import PolynomialCoefficients
from mcmcpdf.model.pdfs.parametrisation import Parametrisation
from mcmcpdf.records import record
from mcmcpdf.theory import Operator
from mcmcpdf.theory.operator.centred import CentredOperator

_OBSERVABLE_TOLERANCE = 1e-8
_WORTH_COMPRESSING = 4000  # rows
_POLYNOMIAL_EXAMPLES, _POLYNOMIAL_STEP = 64, 0.3


@record
class Basis:
    """An operator together with the nodes (flavours, nodes) at which it takes the input PDFs."""

    x: Array
    operator: Operator


def fine_basis(operator: Operator) -> Basis:
    """An operator on the evolution's own grid."""
    return Basis(np.tile(operator.x, (len(operator.flavours), 1)), operator)


def _other_polynomials(theta: Array, terms: Sequence[PolynomialCoefficients]) -> Array:
    """Some of the rows with their polynomials' coefficients moved, since those often start at zero."""
    moved, generator = np.resize(theta, (_POLYNOMIAL_EXAMPLES, theta.shape[1])), np.random.default_rng(0)
    for _, columns in terms:
        moved[:, columns] += _POLYNOMIAL_STEP * generator.standard_normal((len(moved), len(columns)))
    return moved


class Predictor:
    """Predictions as a function of theta, through the input PDFs at the nodes of `basis`."""

    def __init__(self, card: Card, names: Sequence[str], basis: Basis, refinement: int = 1) -> None:
        self._card, self._names = card, names
        self.basis = basis
        self.parametrisation = Parametrisation(card, names, basis.x, refinement=refinement)
        self.theory_columns = np.array([names.index(name) for name in basis.operator.parameters], dtype=int)

    def evaluate(self, theta: Array) -> tuple[Array, Array, Callable[[Array], Array]]:
        """For theta (n, d): predictions (n, points), which rows are allowed, and the pull-back."""
        values, allowed, pull_back_values = self.parametrisation.node_values(theta)
        predictions, pull_back_operator = self.basis.operator.apply(values, theta[:, self.theory_columns])

        def pull_back(weights: Array) -> Array:
            on_values, on_theory = pull_back_operator(weights)
            gradient = pull_back_values(on_values)
            gradient[:, self.theory_columns] += on_theory
            return gradient

        return predictions, allowed, pull_back

    def near(self, centre: Array) -> Callable[[Array], tuple[Array, Array]]:
        """A faster `evaluate` without the pull-back, for theta near `centre`; see CentredOperator."""
        operator = CentredOperator(self.basis.operator, self.parametrisation.node_values(centre[None])[0][0])

        def evaluate(theta: Array) -> tuple[Array, Array]:
            values, allowed, _ = self.parametrisation.node_values(theta)
            return operator(values, theta[:, self.theory_columns]), allowed

        return evaluate

    def __call__(self, theta: Array) -> Array:
        """Predictions for any number of rows. Very many go through a basis made for them."""
        theta = np.atleast_2d(theta)
        is_fine = self.basis.x.shape[1] == len(self.basis.operator.x)
        compressed = is_fine and len(theta) > _WORTH_COMPRESSING and self.parametrisation.form.is_compressible
        predictor = self._for_samples(theta) if compressed else self
        predictions = np.empty((len(theta), self.basis.operator.points))
        for rows in chunks(len(theta)):
            predictions[rows] = predictor.evaluate(theta[rows])[0]
        return predictions

    def _examples(self, theta: Array) -> Array:
        """The input PDFs (flavours, nodes, n)."""
        return self.parametrisation.node_values(theta)[0].T.reshape(*self.basis.x.shape, -1)

    def _compressed(self, examples: list[Array], weights: Array, tolerance: float) -> "Predictor":
        chosen, matrix = compress(examples, weights, tolerance)
        basis = Basis(np.take_along_axis(self.basis.x, chosen, axis=1), self.basis.operator.project(matrix))
        return Predictor(self._card, self._names, basis)

    def _for_samples(self, theta: Array) -> "Predictor":
        """A predictor on the few nodes that these rows need."""
        extremes = np.concatenate([theta.argmin(axis=0), theta.argmax(axis=0)])
        examples = self._examples(np.concatenate([theta[:: len(theta) // 200], theta[extremes]]))
        size = np.sqrt((examples**2).mean(axis=2))
        weights = 1 / (size + 1e-4 * np.median(size, axis=1, keepdims=True) + 1e-300)
        return self._compressed(list(examples), weights, _OBSERVABLE_TOLERANCE)

    def compact(self, theta: Array, sizes: Array, tolerance: float) -> "Predictor":
        """A predictor on fewer nodes that holds for PDFs like those of `theta`.

        It also holds for the form's draws of its prior or, if it has none, for any power laws.
        The errors that it keeps small are those of the predictions near theta[0], relative to `sizes`.
        """
        probes = np.random.default_rng(0).standard_normal((16, len(sizes))) / sizes
        reference = np.repeat(theta[:1], len(probes), axis=0)
        values = self.parametrisation.node_values(reference)[0]
        sensitivity = self.basis.operator.apply(values, reference[:, self.theory_columns])[1](probes)[0]
        weights = np.linalg.norm(sensitivity, axis=0).reshape(self.basis.x.shape)
        form = self.parametrisation.form
        if (draws := form.prior_examples()) is None:
            general = power_laws(self.basis.x[0], self._card.pdfs.flavours)
            theta = np.vstack([theta, _other_polynomials(theta, form.linear_coefficients())])
        else:
            general = list(self._examples(draws))
        examples = [np.hstack(pair) for pair in zip(general, self._examples(theta), strict=True)]
        return self._compressed(examples, weights, tolerance)
