"""Finished runs that print their summary."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcmcpdf.api.printing import Printable
from mcmcpdf.store import open_result
from mcmcpdf.studies.result import Result

if TYPE_CHECKING:
    from mcmcpdf.api.updates import PrintableUpdate


class PrintableResult(Printable, Result):
    """A `Result` that prints as `summary` does."""

    def _keys(self) -> dict[str, Any]:
        from mcmcpdf.output.text.summary import summary_json

        return summary_json(self.stored)

    def _text(self) -> str:
        from mcmcpdf.output.text.summary import summary_text

        return summary_text(self.stored)


def load(folder: str | PathLike[str]) -> "PrintableResult | PrintableUpdate":
    """Open the run in `folder`: a fit, or a profiled or reweighted set."""
    stored = open_result(Path(folder), updates=True)
    if not stored.is_update:
        return PrintableResult(stored)
    from mcmcpdf.api.updates import PrintableUpdate  # A fit should not wait for these imports.

    return PrintableUpdate(stored)
