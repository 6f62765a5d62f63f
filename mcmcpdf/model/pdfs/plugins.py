"""Factors of the input PDFs written in Python.

A card or a result only names a function. The files that may define it are those in the environment variable
MCMCPDF_PLUGINS, so no input file can make the program run code.
"""

import inspect
import os
import runpy
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.card.pdfs import Pdfs
from mcmcpdf.errors import InputError
from mcmcpdf.model.pdfs.expressions import Expressions
from mcmcpdf.model.pdfs.form import Shapes
from mcmcpdf.model.pdfs.power_terms import PowerForm, multiplied
from mcmcpdf.model.pdfs.quadrature import FOR_ANY_EXPONENTS, TanhSinh

VARIABLE = "MCMCPDF_PLUGINS"

_STEP = 1e-5  # of the central differences, relative to 1 + |argument|


@lru_cache(maxsize=1)
def _functions(files: str) -> dict[str, Callable[..., Array]]:
    """The functions that the files define themselves; what they import is not on offer."""
    found: dict[str, Callable[..., Array]] = {}
    for file in filter(None, files.split(os.pathsep)):
        if not Path(file).is_file():
            raise InputError(f"{VARIABLE} names {file}, which is not a file")
        try:
            contents = runpy.run_path(file, run_name=VARIABLE)
        except Exception as error:
            raise InputError(f"{file} ({VARIABLE}) failed: {type(error).__name__}: {error}") from error
        found |= {
            name: item
            for name, item in contents.items()
            if inspect.isfunction(item) and item.__module__ == VARIABLE
        }
    return found


class _Plugin:
    def __init__(self, place: str, name: str, arguments: Expressions, x: Array) -> None:
        functions = _functions(os.environ.get(VARIABLE, ""))
        if name not in functions:
            raise InputError(
                f"{place}.factor: the Python function {name} is not loaded. If you trust the file that "
                f"defines it, set {VARIABLE} to that file's path, on every rank."
            )
        self._label, self._function = f"{place}.factor: {name}", functions[name]
        self.arguments, self._x = arguments, x[:, None]

    def __call__(self, arguments: Array) -> Array:
        shape = (len(self._x), arguments.shape[1])
        try:
            with np.errstate(all="ignore"):
                return np.broadcast_to(self._function(self._x.copy(), *arguments.copy()), shape)
        except Exception as error:
            raise InputError(
                f"{self._label} must take x of shape (nodes, 1) and {len(arguments)} arguments of shape "
                f"(n,), and return (nodes, n), but gave {type(error).__name__}: {error}"
            ) from error

    def gradient(self, arguments: Array, weights: Array) -> Array:
        gradient = np.empty_like(arguments)
        for index, unit in enumerate(np.eye(len(arguments))[..., None]):
            step = _STEP * (1 + np.abs(arguments[index]))
            change = self(arguments + unit * step) - self(arguments - unit * step)
            gradient[index] = (weights * change).sum(axis=0) / (2 * step)
        return gradient


class PluginForm(PowerForm):
    """The terms that a card lists, each times its `factor` if it has one."""

    def __init__(self, card: Card, names: Sequence[str], x: Array, dtype: type) -> None:
        super().__init__(card, names, x, dtype)
        assert isinstance(card.pdfs, Pdfs)
        terms = card.pdfs.terms()
        self._plugins = {
            row: _Plugin(summand.term, factor.function, arguments, x[row])
            for row, summand in enumerate(card.pdfs.summands)
            if (factor := terms[summand.term].factor)
            for arguments in [Expressions(factor.arguments, names, card.fixed, np.float64)]
        }

    @classmethod
    def quadrature_rule(cls, card: Card) -> TanhSinh:
        return FOR_ANY_EXPONENTS

    def evaluate(self, theta: Array) -> Shapes:
        powers = super().evaluate(theta)
        factors = np.ones_like(powers.shapes)
        arguments = {index: plugin.arguments.evaluate(theta) for index, plugin in self._plugins.items()}
        for index, (values, _) in arguments.items():
            factors[index] = self._plugins[index](values)

        def pull_back(weights: Array) -> Array:
            gradient = np.zeros_like(theta)
            for index, (values, pull_back_arguments) in arguments.items():
                gradient += pull_back_arguments(self._plugins[index].gradient(values, weights[index]))
            return gradient

        return multiplied(powers, factors, pull_back)
