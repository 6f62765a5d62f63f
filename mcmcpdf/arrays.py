"""What all packages share for arrays: type aliases, and chunks of rows."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# The built-in `map`, or a pool's: function and tasks must be picklable, and results keep their order.
Map: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def chunks(count: int, size: int = 128) -> Iterator[slice]:
    """By default, few enough rows to keep the temporaries of a χ² in the processor's cache."""
    return (slice(start, start + size) for start in range(0, count, size))
