import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mcmcpdf.analysis.resampling import systematic_resample


@given(st.integers(0, 100), st.integers(1, 300), st.floats(0, 1, exclude_max=True))
def test_each_draw_is_picked_in_proportion_to_its_weight(seed, count, offset):
    weights = np.pad(np.random.default_rng(seed).lognormal(0, 2, 40), 2)
    picked = np.bincount(systematic_resample(weights, count, offset), minlength=len(weights))
    assert (np.abs(picked - count * weights / weights.sum()) < 1).all()
