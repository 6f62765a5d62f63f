"""Arguments and options that several commands take, and their --json output."""

import json
import math
import re
from pathlib import Path
from typing import Annotated, Any

import typer

_CLOCK = re.compile(r"(?:(\d+)-)?(\d+):([0-5]?\d):([0-5]?\d)|(\d+):([0-5]?\d)")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_LONGEST_SECONDS = 1e8


def positive(text: str) -> float:
    """A finite number above zero."""
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def duration(text: str) -> float:
    """Seconds from `90`, `90s`, `15m`, `12h` or `2d`, or from `[[D-]HH:]MM:SS` as squeue prints it."""
    try:
        if clock := _CLOCK.fullmatch(text):
            days, hours, minutes, seconds, *short = (int(part or 0) for part in clock.groups())
            total = positive(str(((days * 24 + hours) * 60 + minutes + short[0]) * 60 + seconds + short[1]))
        else:
            total = positive(text[:-1]) * _UNITS[text[-1]] if text[-1:] in _UNITS else positive(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a time such as 90s, 15m, 12h or 11:30:00") from None
    return min(total, _LONGEST_SECONDS)


CardFile = Annotated[Path, typer.Argument(metavar="CARD", help="The run card.")]
RunFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run.")]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of tables.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Delete DIR's result, checkpoints and reports.")]
TimeLimit = Annotated[
    float | None,
    typer.Option(
        parser=duration, metavar="TIME", help="Save and exit 75 within this time: 90s, 15m, 12h, 11:30:00."
    ),
]


def json_text(value: Any) -> str:
    """NumPy's types become plain ones. NaN and infinity, which JSON lacks, become null."""
    loose = json.dumps(value, default=lambda item: item.tolist())
    return json.dumps(json.loads(loose, parse_constant=lambda _: None))


def print_json(value: Any) -> None:
    """A command's whole output under --json."""
    print(json_text(value))
