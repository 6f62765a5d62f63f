"""The Γ-method (Wolff, Comput. Phys. Commun. 156 (2004) 143, hep-lat/0306017), for several chains.

The convention is Wolff's: τ = 1/2 + Σ ρ(t) over t ≥ 1. Independent draws have τ = 1/2, antithetic ones less,
and the mean of N draws has the variance 2τ σ²/N.
"""

from dataclasses import dataclass

import numpy as np

from mcmcpdf.arrays import Array

WINDOW_FACTOR = 2.0  # Wolff's S
FFT_VALUES = 1 << 16  # transformed at a time: small enough to stay in the cache
FEW_LAGS = 16  # up to here, direct sums are quicker than Fourier transforms


@dataclass(frozen=True)
class GammaMethod:
    """The mean with its error and the integrated autocorrelation time, summed up to the lag `window`."""

    mean: float
    error: float
    tau: float
    tau_error: float
    window: int
    rho: Array  # the autocorrelation at lags 0, 1, ..., up to half a chain
    draws: int  # of all chains together

    def tau_at(self, window: int) -> tuple[float, float]:
        """τ and its error, had the sum stopped at `window`."""
        return _windowed_tau(self.rho, window, self.draws)


def lag_products(deviations: Array, lags: int) -> Array:
    """Σ d[c, i] d[c, i + t] over chains c and draws i, for the first `lags` lags t."""
    chains, draws = deviations.shape
    if lags <= FEW_LAGS:
        # Zeros between the chains let one dot product serve them all.
        joined = np.hstack([deviations, np.zeros((chains, lags))]).ravel()
        return np.array([joined[lag:] @ joined[: len(joined) - lag] for lag in range(lags)])
    size = 1 << (2 * draws - 1).bit_length()
    if 3 * size // 4 >= 2 * draws:
        size = 3 * size // 4
    power = np.zeros(size // 2 + 1)
    step = max(1, FFT_VALUES // size)
    for start in range(0, chains, step):
        parts = np.fft.rfft(deviations[start : start + step], size).view(float)
        power += np.einsum("cf,cf->f", parts, parts).reshape(-1, 2).sum(axis=1)
    return np.fft.irfft(power, size)[:lags]


def gamma_method(samples: Array) -> GammaMethod:
    """Analyse samples (chain, draw). Deviations are from the mean of all chains, so disagreement counts."""
    samples = np.ascontiguousarray(np.atleast_2d(samples), dtype=float)
    chains, draws = samples.shape
    mean = float(samples.mean())
    if draws < 4 or not np.isfinite(mean):
        return GammaMethod(mean, np.nan, np.nan, np.nan, 0, np.ones(1), samples.size)
    if samples.min() == samples.max():
        return GammaMethod(mean, 0.0, 0.5, 0.0, 0, np.ones(1), samples.size)
    lags = np.arange(draws // 2 + 1)
    gamma = lag_products(samples - mean, len(lags)) / (chains * (draws - lags))
    rho = gamma / gamma[0]
    window = max(_wolff_window(rho, samples.size), min(positive_lags(rho), len(rho) - 1))
    tau, tau_error = _windowed_tau(rho, window, samples.size)
    # Wolff's eq. 49 undoes the bias of the estimated mean. A τ lost in its noise counts as that noise.
    tau = max(tau * (1 + (2 * window + 1) / samples.size), tau_error)
    error = float(np.sqrt(2 * tau * gamma[0] / samples.size))
    return GammaMethod(mean, error, tau, tau_error, window, rho, samples.size)


def positive_lags(rho: Array) -> int:
    """The length of Geyer's initial positive sequence: up to there, every ρ(2k) + ρ(2k+1) is positive."""
    pairs = rho[:-1:2] + rho[1::2]
    return 2 * int(np.argmax(np.append(pairs, 0) <= 0))


def _wolff_window(rho: Array, total: int) -> int:
    """Wolff's eq. 52, on |ρ|: an alternating ρ would otherwise stop the sum at its first term."""
    windows = np.arange(1, len(rho))
    envelope = np.cumsum(np.abs(rho[1:])) + 1e-12
    decay = WINDOW_FACTOR / np.log1p(1 / envelope)
    enough = np.exp(-windows / decay) < decay / np.sqrt(windows * total)
    return int(windows[np.argmax(enough) if enough.any() else -1])


def _windowed_tau(rho: Array, window: int, total: int) -> tuple[float, float]:
    """τ with half weight on the last lag, which cancels an alternating remainder, and its error.

    The error is Bartlett's, 2/N times the mean over frequencies of (spectrum × (kernel - τ))². For a
    smooth ρ it reduces to Wolff's eq. 42, which is too small for antithetic chains.
    """
    weights = np.ones(window + 1)
    weights[[0, -1]] = 0.5
    terms = weights * rho[: window + 1]
    tau = float(terms.sum())
    kernel, half_spectrum = np.fft.fft([weights, terms], 4 * window + 4).real
    return tau, float(np.sqrt(2 / total * np.mean((2 * half_spectrum * (kernel - tau)) ** 2)))
