"""Users' files and words: reading them, parsing numbers, and quoting them in messages."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path

from mcmcpdf.errors import InputError

MEGABYTE = 1024**2

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eEdD][-+]?\d+)?", re.ASCII)


def check_file(path: Path, max_bytes: int) -> None:
    """Refuse anything but a readable regular file within the limit."""
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // MEGABYTE} MB")


def read_text(path: Path, max_bytes: int) -> str:
    check_file(path, max_bytes)
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as plain text in UTF-8")
    return text


def parse_number(text: str) -> float | None:
    """A number as Python or Fortran (`1d-3`) writes it, or None. Word processors' minus signs count."""
    text = text.replace("−", "-")
    return float(text.lower().replace("d", "e")) if _NUMBER.fullmatch(text) else None


def quoted(value: object) -> str:
    """A user's value, shortened to fit in a one-line message."""
    text = repr(value)
    return text if len(text) <= 70 else text[:67] + "..."


def nearest(word: str, choices: Iterable[str]) -> str:
    by_lower_case = {choice.lower(): choice for choice in choices}
    return by_lower_case[difflib.get_close_matches(word.lower()[:200], by_lower_case, n=1, cutoff=0)[0]]
