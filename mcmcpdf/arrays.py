"""Type aliases shared by all packages."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# The built-in `map`, or a pool's: function and tasks must be picklable, and results keep their order.
Map: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
