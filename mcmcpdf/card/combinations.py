"""The keys of a `pdfs` section: flavours, or combinations such as `s + sbar`, and how to undo them."""

import ast
from functools import lru_cache

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card import expression
from mcmcpdf.card.flavours import (
    DEFAULT_FLAVOURS,
    NUMBER_SUMS,
    OPTIONAL_FLAVOURS,
    InputFlavour,
    input_flavours,
)
from mcmcpdf.files.text import quoted

RATIO = "dbar / ubar"

_EVERY_FLAVOUR = input_flavours(DEFAULT_FLAVOURS + OPTIONAL_FLAVOURS)
_PARTONS = tuple(dict.fromkeys(parton for flavour in _EVERY_FLAVOUR for parton in flavour.partons))
_UNITS = dict(zip(_PARTONS, np.eye(len(_PARTONS)), strict=True))
_CONTENTS = _UNITS | {f"{quark}v": _UNITS[quark] - _UNITS[f"{quark}bar"] for quark in NUMBER_SUMS}

NAMES = tuple(dict.fromkeys((*DEFAULT_FLAVOURS, *_CONTENTS)))


def is_ratio(key: str) -> bool:
    """Whether the key is d̄/ū, however it is spaced."""
    return ast.unparse(expression.parse(key)) == RATIO


def _content(key: str) -> Array:
    """The weight of each parton in a key. The ratio stands for d̄ - ū, the direction that it decides."""
    if is_ratio(key):
        return _CONTENTS["dbar"] - _CONTENTS["ubar"]
    if unknown := sorted(expression.names_in(key) - _CONTENTS.keys()):
        raise ValueError(f"{quoted(key)} holds {unknown[0]}, which is none of {', '.join(NAMES)}")
    with np.errstate(all="ignore"):
        content = expression.evaluate(key, _CONTENTS)
        constant = expression.evaluate(key, dict.fromkeys(_CONTENTS, np.float64(0)))
    if not (expression.is_linear(key, set(_CONTENTS)) and constant == 0 and 0 < np.abs(content).max() < 1e6):
        raise ValueError(
            f"{quoted(key)} is not a sum of flavours, such as 2 * (ubar + dbar) + s + sbar, or {RATIO}"
        )
    return content


def _filled(flavour: InputFlavour) -> Array:
    """The partons that a unit of the flavour fills."""
    return np.array([flavour.partons.get(parton, 0) for parton in _PARTONS])


def _flavours_for(contents: Array) -> tuple[str, ...]:
    """A flavour that stands alone is an input if a key holds it; one that follows another, if keys remain."""
    optional = _EVERY_FLAVOUR[len(DEFAULT_FLAVOURS) :]
    held = [row.name for row in optional if not row.follows and (contents @ _filled(row)).any()]
    spare = np.linalg.matrix_rank(contents) > len(DEFAULT_FLAVOURS) + len(held)
    return DEFAULT_FLAVOURS + tuple(
        row.name for row in optional if row.name in held or (row.follows and spare)
    )


@lru_cache(maxsize=64)
def solve_for_flavours(keys: tuple[str, ...]) -> tuple[tuple[str, ...], dict[str, dict[str, float]]]:
    """The input flavours that these keys determine, and for each key how much of it each flavour holds.

    With d̄/ū among the keys, `ubar` and `dbar` each get half of their sum, which the ratio then divides.
    """
    contents = np.array([_content(key) for key in keys]).reshape(len(keys), len(_PARTONS))
    flavours = _flavours_for(contents)
    matrix = contents @ np.column_stack([_filled(row) for row in input_flavours(flavours)])
    for flavour, column in zip(flavours, matrix.T, strict=True):
        if flavour in DEFAULT_FLAVOURS and not column.any():
            raise ValueError(f"the key '{flavour}' is missing")
    if len(keys) != len(flavours) or np.linalg.matrix_rank(matrix) < len(flavours):
        raise ValueError(
            f"{len(flavours)} independent keys must determine {', '.join(flavours)}, but these {len(keys)} "
            f"keys give {np.linalg.matrix_rank(matrix)} independent combinations"
        )
    if any(map(is_ratio, keys)):
        uneven = matrix[:, flavours.index("dbar")] != matrix[:, flavours.index("ubar")]
        if uneven.sum() > 1:
            raise ValueError(f"beside {RATIO}, the other keys may hold ubar and dbar only as ubar + dbar")
    inverse = np.linalg.inv(matrix).round(14)
    return flavours, {
        key: {flavour: float(share) for flavour, share in zip(flavours, column, strict=True) if share}
        for key, column in zip(keys, inverse.T, strict=True)
    }
