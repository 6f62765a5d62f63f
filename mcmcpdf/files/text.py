"""Users' files and words: reading them, parsing numbers, and quoting them in messages."""

import difflib
import io
import math
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from mcmcpdf.errors import InputError

MEGABYTE = 1024**2

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eEdD][-+]?\d+)?", re.ASCII)
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "latin_1"]
_LFS_POINTER = b"version https://git-lfs"
# What a file that is not text most likely is, by its first bytes.
_NOT_TEXT = {
    (
        b"PK\x03\x04",
        b"\xd0\xcf\x11\xe0",
    ): "this is a workbook or a zip archive; save the sheet as CSV, or unpack it",
    (b"\x1f\x8b",): "this is a compressed file; unpack it first",
    (b"\x04\x22\x4d\x18", b"PineAPPL\0", b"PineAPPL\1"): (
        "this is a PineAPPL grid. A set's path is its measurement; its grids are named in grids, "
        "and their folder in data.grids"
    ),
}


def check_file(path: Path, max_bytes: int) -> None:
    """Refuse anything but a readable regular file within the limit."""
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
        with path.open("rb") as file:
            start = file.read(len(_LFS_POINTER))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if start == _LFS_POINTER:
        raise InputError(
            f"{path}: this is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`"
        )
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // MEGABYTE} MB")


def read_text(path: Path, max_bytes: int) -> str:
    """A file in UTF-8, UTF-16 or Windows-1252, with any line ends, as text with plain ones."""
    from charset_normalizer import from_bytes

    check_file(path, max_bytes)
    content = path.read_bytes()
    for starts, cause in _NOT_TEXT.items():
        if content.startswith(starts):
            raise InputError(f"{path}: {cause}")
    # Formulae and numbers look like noise to the library, so no reading is ruled out for that.
    text = str(
        from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False).best()
    )
    if "\0" in text:
        raise InputError(f"{path}: not a text file; save it as plain text in UTF-8")
    if text.startswith("```"):  # copied with its Markdown fence
        text = re.sub(r"(?m)^```.*", "", text)
    return io.StringIO(text, newline=None).read()


def parse_number(text: str) -> float | None:
    """A number as Python or Fortran (`1d-3`) writes it, or None. Word processors' minus signs count."""
    text = text.replace("−", "-")
    return float(text.lower().replace("d", "e")) if _NUMBER.fullmatch(text) else None


def quoted(value: object) -> str:
    """A user's value, shortened to fit in a one-line message."""
    text = repr(value)
    return text if len(text) <= 70 else text[:67] + "..."


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that is spelled most like the word."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    return by_lower_case[difflib.get_close_matches(word.lower()[:200], by_lower_case, n=1, cutoff=0)[0]]


def substitute(text: str, old: str, new: str) -> str | None:
    """`new` if the text is `old`, in any letter case.

    A single * in `old` fits any text, which then takes the place of the * in `new`.
    """
    pattern = "(.*)".join(map(re.escape, re.split(r"(?<!\*)\*(?!\*)", _plain(old), maxsplit=1)))
    match = re.fullmatch(pattern, _plain(text), re.IGNORECASE)
    return match and (new.replace("*", match[1], 1) if match.groups() else new)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())
