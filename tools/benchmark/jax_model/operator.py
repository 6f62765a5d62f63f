"""From the input PDFs and the theory parameters to predictions."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np

from mcmcpdf.theory import Operator
from mcmcpdf.theory.operator.combination import ASYMMETRY, PLAIN, Combination
from mcmcpdf.theory.operator.quadratic import HadronicBlock
from mcmcpdf.theory.operator.variation import NODES, Variation, newton_basis


def _hadronic_rows(block: HadronicBlock) -> Callable[[Any], Any]:
    """Where a set has more features than there are input values, its factors act on the values directly."""
    sets = []
    for one in block.sets:
        is_folded = one.basis.shape[0] >= one.basis.shape[1]
        parts = [(part.factors @ one.basis if is_folded else part.factors, part.signs) for part in one.parts]
        sets.append((None if is_folded else one.basis, parts))
    repeats = np.concatenate([one.repeats for one in block.sets])

    def rows(values: Any) -> Any:
        cross_sections = []
        for basis, parts in sets:
            features = values if basis is None else basis @ values
            for factors, signs in parts:
                amplitudes = (factors.reshape(signs.size, len(features)) @ features).reshape(signs.shape)
                cross_sections.append((signs * amplitudes**2).sum(axis=1))
        return jnp.concatenate(cross_sections)[np.repeat(np.arange(len(repeats)), repeats)]

    return rows


def _newton_terms(variation: Variation, theory: Any) -> Any:
    position = 2 * (theory - variation.lower) / (variation.upper - variation.lower) - 1
    nodes = NODES[: variation.degrees.max()]
    is_factor = np.arange(len(nodes)) < variation.degrees[..., None]
    at_own_nodes = np.where(is_factor, NODES[variation.degrees][..., None] - nodes, 1).prod(axis=(1, 2))
    return jnp.where(is_factor, position[:, None] - nodes, 1).prod(axis=(1, 2)) / at_own_nodes


def _points(combination: Combination, rows: Any, theory: Any) -> Any:
    paired = np.flatnonzero(combination.operation != PLAIN)
    first, second = rows[combination.first[paired]], rows[combination.second[paired]]
    if combination.column is not None and combination.scale is not None:
        combined = jnp.where(theory[combination.column[paired]] < combination.scale[paired], second, first)
    else:
        mix = 1.0 * (combination.operation[paired] == ASYMMETRY)
        combined = (first - mix * second) / (second + mix * first)
    points = rows[combination.first].at[paired].set(combined)
    return points if combination.factor is None else points * combination.factor


def predictions(operator: Operator) -> Callable[[Any, Any], Any]:
    """`Operator.apply` for one vector of values and one of theory parameters."""
    variation, blocks = operator.variation, [_hadronic_rows(block) for block in operator.bilinear]
    if variation:
        from_nodes = np.linalg.inv(newton_basis(variation.degrees, NODES[variation.degrees])[0])

    def apply(values: Any, theory: Any) -> Any:
        rows, shares = operator.linear @ values, np.ones(1)
        if variation:
            terms = _newton_terms(variation, theory)
            rows += variation.left @ (terms[variation.term] * (variation.right @ values))
            shares = terms @ from_nodes
        if blocks:
            rows = jnp.concatenate([rows, shares @ jnp.stack([block(values) for block in blocks])])
        return rows if operator.combination is None else _points(operator.combination, rows, theory)

    return apply
