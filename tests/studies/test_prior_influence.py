import numpy as np

from mcmcpdf.studies.prior_influence import _pressed


def test_a_wall_holds_a_cut_normal_but_not_a_mode_that_is_merely_nearer_than_another():
    normal = np.random.default_rng(0).standard_normal(40_000)
    cut = [(normal + peak)[normal > -peak][:20_000] for peak in (1.5, 3.0)]
    two_modes = np.concatenate([10 + normal[:2000], 400 + 50 * normal[2000:20_000]])
    assert _pressed(np.column_stack([*cut, two_modes])).tolist() == [True, False, False]
