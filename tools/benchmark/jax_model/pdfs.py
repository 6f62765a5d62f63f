"""From parameters to the input PDFs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import gammaln

from mcmcpdf.card import Card, expression
from mcmcpdf.model.pdfs.gaussian_process import POWER_LAW_ROWS, ProcessForm
from mcmcpdf.model.pdfs.parametrisation import LOWEST_RATIO, Parametrisation
from mcmcpdf.model.pdfs.power_terms import BetaMoments, PowerForm

# The amplitudes, the shapes, their moments if they have a closed form, and a test of the final amplitudes
Terms = tuple[Any, Any, Any, Callable[[Any], Any]]


def _beta_moments(betas: BetaMoments, rise: Any, fall: Any, polynomial: Any) -> Any:
    first, second = rise[betas.terms] + betas.powers[:, 0], fall[betas.terms] + 1
    values = jnp.exp(gammaln(first) + gammaln(fall + 1)[betas.terms] - gammaln(first + second))
    return (betas.sizes @ values * polynomial).sum(axis=2)


def _power_terms(card: Card, form: PowerForm, theta: Any) -> Terms:
    flat = form.expressions.slopes @ theta + form.expressions.offset[:, 0]
    for row, text in form.expressions.curved.items():
        known = card.fixed | dict(zip(card.sampled, theta, strict=True))
        flat = flat.at[row].set(expression.evaluate(text, known))
    amplitudes, exponents, polynomial = jnp.split(flat.reshape(len(form.basis), -1), [1, 3], axis=1)
    powers = jnp.exp((form.logarithms * exponents[:, None]).sum(axis=2))
    shapes = powers * (form.basis * polynomial[:, None]).sum(axis=2)
    moments = None if form.quadrature_rule(card) else _beta_moments(form.betas, *exponents.T, polynomial)
    return amplitudes[:, 0], shapes, moments, lambda _: jnp.all(exponents > form.lowest[..., 0])


def _process_terms(card: Card, form: ProcessForm, theta: Any) -> Terms:
    processes = form.processes
    sigma, length = jnp.exp(theta[processes.hyperparameters]).T[..., None]
    spectrum = length * 16 / (3 * np.sqrt(5)) / (1 + (processes.frequencies * length) ** 2 / 5) ** 3
    weights = sigma * jnp.sqrt(spectrum) * theta[card.columns.coefficients].reshape(spectrum.shape)
    power_laws = form.power_laws.slopes @ theta[card.columns.named] + form.power_laws.offset[:, 0]
    coefficients = jnp.hstack([power_laws.reshape(-1, POWER_LAW_ROWS), form.shares @ weights])
    shapes = jnp.exp(jnp.einsum("txk,tk->tx", form.design, coefficients))
    for row, process in form.factors:
        shapes = shapes.at[row].set(shapes[row] * (form.design[row, :, POWER_LAW_ROWS:] @ weights[process]))
    positive = np.array(form.positive, dtype=int)
    return jnp.ones(len(shapes)), shapes, None, lambda amplitudes: jnp.all(amplitudes[positive] > 0)


_FORMS: dict[type, Callable[..., Terms]] = {PowerForm: _power_terms, ProcessForm: _process_terms}


def input_pdfs(card: Card, parametrisation: Parametrisation, nodes: int) -> Callable[[Any], tuple[Any, Any]]:
    """From theta to the flavours' values at their `nodes` nodes, and to whether theta is allowed."""
    if type(parametrisation.form) not in _FORMS:
        raise NotImplementedError(f"there is no JAX copy of {type(parametrisation.form).__name__}")
    terms = partial(_FORMS[type(parametrisation.form)], card, parametrisation.form)

    def evaluate(theta: Any) -> tuple[Any, Any]:
        amplitudes, shapes, moments, is_allowed = terms(theta)
        if moments is None:
            moments = (parametrisation.quadrature * shapes[:, None]).sum(axis=2).T
        for moment, ruled, weights, totals in parametrisation.sum_rules.stages:
            rest = totals[:, 0] - weights @ (amplitudes * moments[moment])
            amplitudes = amplitudes.at[ruled].set(rest / moments[moment, ruled])
        values, allowed = amplitudes[:, None] * shapes[:, :nodes], is_allowed(amplitudes)
        if parametrisation.mixing is not None:
            values = parametrisation.mixing @ values
        if parametrisation.sea:
            (ubar, dbar), ratios = parametrisation.sea, values[-2:]
            values = values[:-2].at[ubar].set(2 * values[ubar] / (1 + ratios[0]))
            values = values.at[dbar].set(2 * values[dbar] * ratios[1] / (1 + ratios[1]))
            checked = _power_terms(card, parametrisation.ratio_check, jax.lax.stop_gradient(theta))[1]
            allowed &= jnp.all(parametrisation.mixing[-1] * amplitudes @ checked > LOWEST_RATIO)
        return values.ravel(), allowed

    return evaluate
