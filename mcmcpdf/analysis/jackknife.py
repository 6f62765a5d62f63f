"""Jackknife errors from bins of consecutive draws."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mcmcpdf.arrays import Array

DEFAULT_BINS = 32
FEWEST_BINS = 8


@dataclass(frozen=True)
class BinScan:
    """The error of the mean against the bin size. It levels off once bins outlast the autocorrelation."""

    bin_sizes: Array
    errors: Array
    error_errors: Array


def leave_one_out_error(estimates: Array) -> Array:
    """The jackknife error from estimates (bin, ...) that each leave one bin out."""
    return np.sqrt((len(estimates) - 1) * estimates.var(axis=0))


def jackknife_error(
    samples: Array, bin_size: int | None = None, function: Callable[[Array], Array] | None = None
) -> Array:
    """The error of the mean of samples (chain, draw, ...), or of `function` of that mean.

    `function` maps means (bin, ...) to values (bin, ...). No bin spans two chains. By default bins are as
    long as leaves 32 of them: with that many chains, each chain is a bin.
    """
    chains, draws = samples.shape[:2]
    if bin_size is None:
        bin_size = max(1, draws // -(-DEFAULT_BINS // chains))
    if not 1 <= bin_size <= draws:
        raise ValueError(f"the bin size must lie between 1 and the {draws} draws of a chain, not {bin_size}")
    used = draws - draws % bin_size
    bins = samples[:, :used].reshape(-1, bin_size, *samples.shape[2:]).mean(axis=1)
    if len(bins) < 2:
        return np.full(samples.shape[2:], np.nan)
    means = (bins.sum(axis=0) - bins) / (len(bins) - 1)
    return leave_one_out_error(means if function is None else function(means)) * np.sqrt(used / draws)


def scan_bins(samples: Array) -> BinScan:
    """Jackknife errors of the mean of samples (chain, draw) for bins of 1, 2, 4, ... draws."""
    chains, draws = samples.shape
    sizes = 1 << np.arange(draws.bit_length())
    sizes = sizes[chains * (draws // sizes) >= FEWEST_BINS]
    errors = np.array([jackknife_error(samples, int(size)) for size in sizes])
    return BinScan(sizes, errors, errors / np.sqrt(2 * (chains * (draws // sizes) - 1)))
