"""What a running job tells `status` about itself."""

import contextlib
import json
from pathlib import Path
from typing import NamedTuple

from mcmcpdf.files.atomic import atomic

DONE = "done"
_NAME = "status.json"


class Status(NamedTuple):
    """The running phase, and how much of it is done."""

    phase: str
    done: int = 0
    total: int = 0
    unit: str = "tasks"
    seconds_left: float | None = None
    at_most: bool = False  # whether the phase may end before its total
    note: str = ""


def write_status(checkpoints: Path, status: Status) -> None:
    """Not synced, and never a reason for a job to fail."""
    with contextlib.suppress(OSError), atomic(checkpoints / _NAME, sync=False) as temporary:
        temporary.write_text(json.dumps(status._asdict()))


def read_status(checkpoints: Path) -> Status | None:
    """The last status that a job wrote, if any."""
    try:
        return Status(**json.loads((checkpoints / _NAME).read_bytes()))
    except (OSError, ValueError):
        return None
