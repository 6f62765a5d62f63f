"""The benchmark's count of a peer's effective samples, against a process with a known answer."""

import numpy as np
import pytest
from scipy.signal import lfilter

from tools.benchmark.measure import autocorrelation_times


@pytest.mark.parametrize(
    ("correlation", "chains", "draws"), [(0.5, 4, 5000), (0.9, 4, 20_000), (0.999, 2000, 50)]
)
def test_autocorrelation_times_of_an_autoregression(correlation, chains, draws):
    """The last chains are far shorter than their memory, and their many starts must count for nothing."""
    noise = np.random.default_rng(1).standard_normal((chains, draws))
    noise[:, 1:] *= np.sqrt(1 - correlation**2)
    values = lfilter([1], [1, -correlation], noise)[..., None]
    assert autocorrelation_times(values, 1.0) == pytest.approx(
        (1 + correlation) / (1 - correlation), rel=0.15
    )
