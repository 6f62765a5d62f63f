"""A posterior's log density for JAX, in the fastest form that we know."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import gammaln

from mcmcpdf.card import expression
from mcmcpdf.card.likelihood import LikelihoodSettings
from mcmcpdf.card.pdfs import SUM_RULE
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.theory import INPUT_FLAVOURS

jax.config.update("jax_enable_x64", True)

Density = Callable[[Any], Any]


def _input_pdfs(posterior: Posterior, theta: Any) -> tuple[Any, Any]:
    """The node values with the sum rules imposed, and whether they are allowed."""
    known = posterior.card.fixed | dict(zip(posterior.names, theta, strict=True))
    flavours, terms = zip(*posterior.card.pdfs.terms().values(), strict=True)

    def column(key: str) -> Any:
        texts = [getattr(term, key) for term in terms]
        return jnp.array(
            [0.0 if text in (None, SUM_RULE) else expression.evaluate(text, known) for text in texts]
        )

    a, b, c, d, e = map(column, "ABCDE")
    valence, index = (
        np.isin(flavours, ("uv", "dv")),
        np.array([INPUT_FLAVOURS.index(name) for name in flavours]),
    )
    first, second = b + 1, b + c + 2
    beta = jnp.exp(gammaln(first) + gammaln(c + 1) - gammaln(second))
    momentum = beta * (1 + first / second * (d + e * (first + 1) / (second + 1)))
    number = beta * ((second - 1) / jnp.where(valence, b, 1.0) + d + e * first / second)
    rules = [(name, number * np.equal(flavours, name), total) for name, total in (("uv", 2), ("dv", 1))]
    for name, moments, total in (*rules, ("g", momentum * (1 + np.isin(flavours, ("ubar", "dbar", "s"))), 1)):
        for row, term in enumerate(terms):
            if flavours[row] == name and term.A == SUM_RULE:
                a = a.at[row].set((total - a @ moments) / moments[row])
    x = posterior.state.basis.x[index]
    powers = jnp.exp(b[:, None] * np.log(x) + c[:, None] * np.log1p(-x))
    values = a[:, None] * powers * (1 + x * (d[:, None] + e[:, None] * x))
    mixing = np.equal.outer(np.arange(len(INPUT_FLAVOURS)), index).astype(float)
    return (mixing @ values).ravel(), jnp.all((b > np.where(valence, 0, -1)) & (c > 0))


def _native(posterior: Posterior) -> Density:
    """Like ours, it finds the nuisance parameters by iteration in single precision."""
    errors, matrix = posterior.errors, posterior.state.basis.operator.matrix
    centre = posterior.predictions(posterior.state.centre)[0]
    weighted = errors.sources(centre) / np.sqrt(errors.variances(centre))[:, None]
    eigenvalues, rotation = np.linalg.eigh(weighted.T @ weighted)
    relative, curvature = errors.relative @ rotation, 1 + eigenvalues
    start = posterior.chi2_parts(posterior.state.centre).shifts[0] @ rotation
    single, measured_variances = relative.astype(np.float32), errors.variances(errors.measured)

    def shifts(ratios: Any, weights: Any) -> tuple[Any, Any]:
        """b and γ b."""
        found, moved = start, relative @ start
        for _ in range(2):
            step = (((ratios - moved) * weights).astype(np.float32) @ single - found) / curvature
            found, moved = found + step, moved + single @ step.astype(np.float32)
        return jax.lax.stop_gradient((found, moved))

    def log_density(theta: Any) -> Any:
        values, allowed = _input_pdfs(posterior, theta)
        predictions = matrix @ values
        scales = jnp.where(predictions > 0, predictions, errors.measured)
        variances = (errors.linear + errors.quadratic * scales) * scales + errors.constant
        residuals, penalty = errors.measured - predictions, 0.0
        if len(start):
            found, moved = shifts(residuals / scales, scales**2 / variances)
            residuals, penalty = residuals - scales * moved, found @ found
        chi2 = jnp.sum(residuals**2 / variances + jnp.log(variances / measured_variances)) + penalty
        inside = (
            allowed & jnp.all((theta >= posterior.lower) & (theta <= posterior.upper)) & jnp.isfinite(chi2)
        )
        return jnp.where(inside, -chi2 / 2, -jnp.inf)

    return log_density


def _through_numpy(posterior: Posterior) -> Density:
    """Our own batched value and gradient, called from compiled code."""

    def both(theta: Any) -> tuple[Any, Any]:
        value, gradient = posterior.objective(np.reshape(theta, (-1, theta.shape[-1])))
        return -0.5 * value.reshape(theta.shape[:-1]), -0.5 * gradient.reshape(theta.shape)

    def forward(theta: Any) -> tuple[Any, Any]:
        shapes = jax.ShapeDtypeStruct((), theta.dtype), jax.ShapeDtypeStruct(theta.shape, theta.dtype)
        return jax.pure_callback(both, shapes, theta, vmap_method="expand_dims")

    log_density = jax.custom_vjp(lambda theta: forward(theta)[0])
    log_density.defvjp(forward, lambda gradient, weight: (weight * gradient,))
    return log_density


def is_plain(posterior: Posterior) -> bool:
    """Whether the operator is linear, and the terms, errors and priors are the usual ones."""
    return (
        posterior.state.basis.operator.matrix is not None
        and posterior.card.likelihood == LikelihoodSettings()
        and not (posterior.errors.absolute.any() or posterior.has_penalty)
        and not any(term.chebyshev or term.factor for _, term in posterior.card.pdfs.terms().values())
    )


def jax_density(posterior: Posterior, theta: np.ndarray) -> Density:
    """Native for plain cards, and checked against ours at `theta`."""
    density = _native(posterior) if is_plain(posterior) else _through_numpy(posterior)
    np.testing.assert_allclose(
        jax.jit(jax.vmap(density))(theta), posterior.log_density(theta), atol=2e-3, rtol=0
    )
    return density
