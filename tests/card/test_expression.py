import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from mcmcpdf.card.expression import Expression, evaluate, is_linear, parse

canonical = TypeAdapter(Expression).validate_python


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "a.b",
        "a[0]",
        "f(a)",
        "a if b else c",
        "1j",
        "True",
        "'a'",
        "a #",
        "1e999",
        "a+" * 200,
        "",
    ],
)
def test_anything_but_arithmetic_is_refused(text):
    with pytest.raises(ValueError, match=r"not arithmetic|characters"):
        parse(text)


def test_spellings_of_one_expression_compare_equal():
    assert canonical("A*(1-1d-3)^2") == canonical(" A * (1.0 - 0.001) ** 2")
    assert canonical(25) == canonical("2.5e1")


@given(st.floats(-5, 5), st.floats(0.1, 5))
def test_evaluation_follows_the_usual_precedence(a, b):
    assert evaluate("-a^2 / b + (1 - a) * 3", {"a": a, "b": b}) == pytest.approx(-(a**2) / b + (1 - a) * 3)


def test_only_sums_of_multiples_are_linear():
    assert all(is_linear(text, {"a", "b"}) for text in ("a * (1 - fs)", "-a / fs**2 + b", "3"))
    assert not any(is_linear(text, {"a", "b"}) for text in ("a * b", "1 / a", "a**2", "2**a"))
