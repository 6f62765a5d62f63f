"""Arithmetic on parameter names. Text is parsed into a checked tree, and never reaches `eval`."""

import ast
import copy
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator

MAX_LENGTH = 300

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_ALLOWED = (ast.BinOp, ast.UnaryOp, ast.Constant, ast.Name, ast.Load, *_OPERATORS)
_FORTRAN_EXPONENT = re.compile(r"(?<![\w.])(\d+\.?\d*|\.\d+)[dD]([+-]?\d+)\b")


@lru_cache(maxsize=1024)
def parse(text: str) -> ast.expr:
    """The tree of `text`, which may hold numbers, names, + - * / ** ^ and brackets."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"an expression may have {MAX_LENGTH} characters, and this one has {len(text)}")
    source = _FORTRAN_EXPONENT.sub(r"\1e\2", text.strip()).replace("^", "**").replace("\N{MINUS SIGN}", "-")
    refusal = ValueError(f"{text!r} is not arithmetic: use numbers, parameter names, + - * / ** and brackets")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError):
        raise refusal from None
    for node in ast.walk(tree):
        if not isinstance(node, _ALLOWED) or "#" in source:
            raise refusal
        if isinstance(node, ast.Constant) and not (
            isinstance(node.value, int | float) and not isinstance(node.value, bool) and node.value < 1e300
        ):
            raise refusal
    return tree


def names_in(text: str) -> set[str]:
    """The names that an expression holds."""
    return {node.id for node in ast.walk(parse(text)) if isinstance(node, ast.Name)}


def evaluate(text: str, values: Mapping[str, Any]) -> Any:
    """The value of `text`, for anything with arithmetic: floats or arrays, real or complex."""

    def visit(node: Any) -> Any:
        if isinstance(node, ast.BinOp):
            return _OPERATORS[type(node.op)](visit(node.left), visit(node.right))
        if isinstance(node, ast.UnaryOp):
            return _OPERATORS[type(node.op)](visit(node.operand))
        return values[node.id] if isinstance(node, ast.Name) else np.float64(node.value)

    return visit(parse(text))


def is_linear(text: str, variables: set[str]) -> bool:
    """Whether `text` is a constant plus multiples of `variables`."""

    def degree(node: Any) -> int:
        if isinstance(node, ast.UnaryOp):
            return degree(node.operand)
        if isinstance(node, ast.Name):
            return int(node.id in variables)
        if not isinstance(node, ast.BinOp):
            return 0
        left, right = degree(node.left), degree(node.right)
        if isinstance(node.op, ast.Add | ast.Sub):
            return max(left, right)
        if isinstance(node.op, ast.Mult):
            return left + right
        return left + 2 * right if isinstance(node.op, ast.Div) else 2 * (left + right)

    return degree(parse(text)) < 2


def _as_text(value: Any) -> Any:
    return repr(value) if type(value) in (int, float) else value


def _canonical(text: str) -> str:
    """One spelling for each expression, so that cards compare by content."""
    tree = copy.deepcopy(parse(text))
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            node.value = float(node.value)
    return ast.unparse(tree)


Expression = Annotated[str, BeforeValidator(_as_text), AfterValidator(_canonical)]
