"""Results that show themselves as their command does."""

import html
from typing import Any

from threadpoolctl import threadpool_limits


class Printable:
    """Prints as the command's tables, in a terminal and in a notebook."""

    def to_dict(self) -> dict[str, Any]:
        """What the command prints under --json, with NumPy's arrays and NaN in place of lists and null."""
        with threadpool_limits(1):  # as in the commands, to the last bit
            return self._keys()

    def __repr__(self) -> str:
        return self._text()

    def _repr_html_(self) -> str:
        """A notebook would wrap wide tables if they were plain text."""
        return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(self._text())}</pre>'

    def _keys(self) -> dict[str, Any]:
        raise NotImplementedError

    def _text(self) -> str:
        raise NotImplementedError
