"""What a running job tells `status` about itself."""

import contextlib
import json
from pathlib import Path
from typing import NamedTuple

DONE = "done"
_NAME = "status.json"


class Status(NamedTuple):
    phase: str
    done: int = 0
    total: int = 0
    unit: str = "tasks"
    seconds_left: float | None = None


def write_status(checkpoints: Path, status: Status) -> None:
    """Not synced, and never a reason for a job to fail."""
    with contextlib.suppress(OSError):
        partial = checkpoints / f"{_NAME}.partial"
        partial.write_text(json.dumps(status._asdict()))
        partial.replace(checkpoints / _NAME)


def read_status(checkpoints: Path) -> Status | None:
    try:
        return Status(**json.loads((checkpoints / _NAME).read_bytes()))
    except (OSError, ValueError):
        return None
