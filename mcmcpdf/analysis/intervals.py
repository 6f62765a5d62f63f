"""The most probable value of a sampled quantity, and three kinds of interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from mcmcpdf.analysis.jackknife import DEFAULT_BINS, leave_one_out_error
from mcmcpdf.arrays import Array
from mcmcpdf.errors import InputError

IntervalKind: TypeAlias = Literal["equal-tailed", "mode", "highest-density"]

ONE_SIGMA = math.erf(math.sqrt(0.5))
DENSITY_BINS = 256


@dataclass(frozen=True)
class Interval:
    """A central value between two ends; each has the shape of one sample."""

    centre: Array
    lower: Array
    upper: Array


def interval(samples: Array, kind: IntervalKind = "equal-tailed", level: float = ONE_SIGMA) -> Interval:
    """The interval that holds the fraction `level` of samples (n, ...).

    `equal-tailed` is centred on the median. The other two are centred on the most probable value: `mode`
    holds `level` of the samples on each side of it (Gbedo and Mangin-Brinet, DIS 2017), and
    `highest-density` is the shortest interval.
    """
    if kind not in get_args(IntervalKind):
        raise InputError(f"unknown interval {kind!r}: choose from {', '.join(get_args(IntervalKind))}")
    if not 0 < level < 1:
        raise InputError(f"the level of an interval must lie between 0 and 1, not {level}")
    samples = np.asarray(samples, dtype=float)
    columns = np.sort(samples.reshape(len(samples), -1).T)
    finite = np.isfinite(columns[:, [0, -1]]).all(axis=1)
    ends = np.full((len(columns), 3), np.nan)
    if kind == "equal-tailed":
        ends[finite] = quantiles(columns[finite].T, [0.5, (1 - level) / 2, (1 + level) / 2]).T
    else:
        for row in np.flatnonzero(finite):
            ends[row] = _about_mode(columns[row], kind, level)
    return Interval(*ends.T.reshape(3, *samples.shape[1:]))


def quantiles(ordered: Array, fractions: Sequence[float]) -> Array:
    """The quantiles of ascending values (n, ...), of which the k-th stands at the fraction k / (n + 1).

    That is the chance that a further sample falls below it, so an interval between two such quantiles
    holds its level with few samples too (Hyndman and Fan, Am. Stat. 50 (1996) 361, definition 6).
    """
    index, part = np.divmod(np.multiply(fractions, len(ordered) + 1) - 1, 1)
    left, right = ordered.take(np.array([index, index + 1], int), axis=0, mode="clip")
    return left + (part * (right - left).T).T


def most_probable(samples: Array) -> tuple[float, float]:
    """The peak of the density of samples (chain, draw), and its jackknife error over 32 blocks."""
    flat = np.ravel(samples)
    ordered = np.sort(flat)
    if not np.isfinite(ordered[[0, -1]]).all():
        return np.nan, np.nan
    low, high, width = _peak_region(ordered)
    if width == 0:
        return low, 0.0
    count = min(DEFAULT_BINS, len(flat))
    inside = np.flatnonzero((low <= flat) & (flat <= high))
    bins = np.minimum(((flat[inside] - low) * (DENSITY_BINS / (high - low))).astype(int), DENSITY_BINS - 1)
    blocks = inside * count // len(flat)
    counts = np.bincount(blocks * DENSITY_BINS + bins, minlength=count * DENSITY_BINS).reshape(count, -1)
    total = counts.sum(axis=0)
    peaks = _peaks(np.vstack([total, total - counts]), low, high, width)
    return float(peaks[0]), float(leave_one_out_error(peaks[1:]))


def _about_mode(ordered: Array, kind: IntervalKind, level: float) -> tuple[float, float, float]:
    low, high, width = _peak_region(ordered)
    mode = low
    if width > 0:
        counts = np.diff(np.searchsorted(ordered, np.linspace(low, high, DENSITY_BINS + 1)))
        mode = _peaks(counts[None], low, high, width)[0]
    if kind == "highest-density":
        return mode, *_shortest(ordered, level)
    below = float(np.searchsorted(ordered, mode)) / len(ordered)
    lower, upper = quantiles(ordered, [below * (1 - level), below + level * (1 - below)])
    return mode, min(lower, mode), max(upper, mode)


def _shortest(ordered: Array, level: float) -> tuple[float, float]:
    span = int(level * len(ordered))
    start = np.argmin(ordered[span:] - ordered[: len(ordered) - span])
    return float(ordered[start]), float(ordered[start + span])


def _peak_region(ordered: Array) -> tuple[float, float, float]:
    """Where to look for the peak, and the kernel's width: N^(-1/7), the rate for a mode, of the core's σ."""
    start, end = _shortest(ordered, 0.5)
    core = end - start
    low, high = max(ordered[0], start - 3 * core), min(ordered[-1], end + 3 * core)
    resolved = core > 1e-12 * abs(start)
    return float(low), float(high), core / 1.349 * len(ordered) ** (-1 / 7) if resolved else 0.0


def _peaks(counts: Array, low: float, high: float, width: float) -> Array:
    """The maxima of histograms (k, bins) after Gaussian smoothing, mirrored at the ends for bounds' sake."""
    step = (high - low) / DENSITY_BINS
    kernel = np.exp(-2 * (np.pi * width * np.fft.rfftfreq(2 * DENSITY_BINS, step)) ** 2)
    density = np.fft.irfft(np.fft.rfft(np.hstack([counts, counts[:, ::-1]])) * kernel)
    top = density[:, :DENSITY_BINS].argmax(axis=1)
    left, middle, right = (density[np.arange(len(top)), top + offset] for offset in (-1, 0, 1))
    vertex = 0.5 * (right - left) / np.maximum(2 * middle - left - right, 1e-300)
    return low + step * (top + 0.5 + vertex.clip(-0.5, 0.5))
