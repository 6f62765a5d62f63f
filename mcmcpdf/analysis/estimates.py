"""Everything that is reported about one sampled quantity."""

import numpy as np

from mcmcpdf.analysis.autocorrelation import gamma_method
from mcmcpdf.analysis.diagnostics import Diagnostics, diagnose
from mcmcpdf.analysis.intervals import most_probable, quantiles
from mcmcpdf.analysis.jackknife import jackknife_error
from mcmcpdf.arrays import Array
from mcmcpdf.records import record

QUANTILES = (0.025, 0.16, 0.5, 0.84, 0.975)


@record
class Estimate(Diagnostics):
    """Posterior estimates. Each `*_error` is a Monte Carlo error, which more draws would shrink."""

    mean: float
    mean_error: float  # Γ-method
    jackknife_error: float  # of the mean
    sd: float
    sd_error: float
    mode: float
    mode_error: float
    tau: float  # 1/2 for independent draws
    tau_error: float
    window: int
    quantiles: dict[float, float]


def estimate(samples: Array) -> Estimate:
    """Analyse samples (chain, draw) of one quantity, after the thermalisation cut."""
    samples = np.ascontiguousarray(np.atleast_2d(samples), dtype=float)
    first = gamma_method(samples)
    second = gamma_method((samples - first.mean) ** 2)
    sd = float(np.sqrt(second.mean * samples.size / max(samples.size - 1, 1)))
    mode, mode_error = most_probable(samples)
    return Estimate(
        **vars(diagnose(samples)),
        mean=first.mean,
        mean_error=first.error,
        jackknife_error=float(jackknife_error(samples)),
        sd=sd,
        sd_error=second.error / (2 * sd) if sd else second.error,
        mode=mode,
        mode_error=mode_error,
        tau=first.tau,
        tau_error=first.tau_error,
        window=first.window,
        quantiles=dict(zip(QUANTILES, quantiles(np.sort(samples, None), QUANTILES).tolist(), strict=True)),
    )
