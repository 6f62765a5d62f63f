"""What a parametrisation supplies: terms that add up to the flavours, before the sum rules."""

from collections.abc import Callable
from typing import NamedTuple

from mcmcpdf.arrays import Array


class TermValues(NamedTuple):
    """A term's x f is its amplitude times its shape. Batches are the last axis."""

    amplitudes: Array  # (terms, n); the sum rules overwrite their own
    shapes: Array  # (terms, nodes, n)
    moments: Array  # (2, terms, n): ∫ shape dx / x and ∫ shape dx
    allowed: Callable[[], Array]  # (n,): whether the integrals converge and the PDFs vanish at x = 1
    pull_back: Callable[[Array, Array, Array], Array]  # from weights on the first three to theta (d, n)
