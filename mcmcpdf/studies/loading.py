"""Opening a finished run of either kind."""

from os import PathLike
from pathlib import Path

from mcmcpdf.store import open_result
from mcmcpdf.studies.result import Result


def load(folder: str | PathLike[str]) -> Result:
    """Open the run in `folder`."""
    return Result(open_result(Path(folder)))
