"""Opening a finished run of either kind."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from mcmcpdf.store import open_result
from mcmcpdf.studies.result import Result

if TYPE_CHECKING:
    from mcmcpdf.studies.published.updated_set import UpdatedSet


def load(folder: str | PathLike[str]) -> "Result | UpdatedSet":
    """Open the run in `folder`: a fit, or a profiled or reweighted set."""
    stored = open_result(Path(folder), updates=True)
    if not stored.is_update:
        return Result(stored)
    from mcmcpdf.studies.published.updated_set import UpdatedSet  # A fit should not wait for these imports.

    return UpdatedSet(stored)
