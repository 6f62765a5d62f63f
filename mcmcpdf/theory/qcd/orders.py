"""Looking up the terms of a perturbative series, so that a missing order is never taken for a lower one."""

from collections.abc import Sequence
from typing import TypeVar

from mcmcpdf.errors import CardError

T = TypeVar("T")


def up_to(terms: Sequence[T], count: int, what: str) -> Sequence[T]:
    """The first `count` of the known `terms` of the series called `what`."""
    if count > len(terms):
        raise CardError(f"theory.order: it needs {count} terms of {what}, but {len(terms)} are implemented")
    return terms[:count]
