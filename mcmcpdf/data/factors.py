"""Factors that multiply predictions: K-factors, acceptances and changes of unit."""

from pathlib import Path

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.data.columns import to_numbers
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import MEGABYTE, read_text


def read_factors(path: Path) -> Array:
    """One factor a line. In NNPDF's files a header stands between two rows of stars, and errors follow."""
    lines = [line.partition("#")[0].strip() for line in read_text(path, MEGABYTE).splitlines()]
    stars = [index for index, line in enumerate(lines) if line.startswith("***")]
    start = stars[-1] + 1 if stars else 0
    factors: list[float] = []
    for number, line in enumerate(lines[start:], start + 1):
        cells = line.split()
        if len(cells) > (2 if stars else 1):
            raise InputError(f"{path}, line {number}: write one K-factor on each line")
        factors.extend(to_numbers(cells[:1], f"{path}, line {number}"))
        if cells and factors[-1] < 0:
            raise InputError(f"{path}, line {number}: a K-factor cannot be negative")
    if not factors:
        raise InputError(f"{path}: holds no K-factors")
    return np.array(factors)


def point_factors(given: float | Path, points: int, rows: Array) -> Array:
    """A factor for each of the `points` before cuts. Only those outside the kept `rows` may be zero."""
    if not isinstance(given, Path):
        return np.full(points, given)
    factors = read_factors(given)
    if len(factors) != points:
        raise InputError(f"{given}: {len(factors)} K-factors for {points} points (counted before cuts)")
    for row in rows[factors[rows] == 0][:1]:
        raise InputError(f"{given}: K-factor {row + 1} is zero; it must be positive, or its point excluded")
    return factors


def times_bin_factors(factors: Array, given: float | Path) -> Array:
    """The product with a number or a file. Each has one entry for all of a grid's bins, or one for each."""
    if not isinstance(given, Path):
        return factors * given
    more = read_factors(given)
    if not more.any():
        raise InputError(f"{given}: every factor is zero")
    if len(factors) not in (1, len(more)):
        raise InputError(f"{given}: {len(more)} K-factors for {len(factors)} bins")
    return factors * more
