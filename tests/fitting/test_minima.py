"""The starts of the search, and the choice of the fit among the minima."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcmcpdf.fitting.minima import Fit, Minimum, choose_fit, minima_of, refit
from mcmcpdf.fitting.starts import crossings, leaps
from mcmcpdf.output.text.minima import fit_notes, minima_tables


def gaussians(*peaks):
    """Minima in two parameters from (place, χ², width), deepest first, with their exact weights."""
    masses = np.array([np.exp(-chi2 / 2) * width**2 for _, chi2, width in peaks])
    return [
        Minimum(np.array(place, dtype=float), chi2, width**2 * np.eye(2), weight, True)
        for (place, chi2, width), weight in zip(peaks, masses / masses.sum(), strict=True)
    ]


NOWHERE = np.array([50.0, 50.0])
NARROW, WIDE, POOR = ((1, 0), 0, 0.002), ((0, 1), 4, 0.02), ((-1, 0), 12, 0.02)


@pytest.mark.parametrize(
    ("peaks", "start", "chi2"),
    [
        pytest.param([NARROW, WIDE, POOR], (0, 1), 4, id="the start's own outweighs the deepest"),
        pytest.param([NARROW, WIDE, POOR], (1, 0), 0, id="the start's own is the deepest"),
        pytest.param([NARROW, WIDE, POOR], (-1, 0), 0, id="a poor start gives way"),
        pytest.param([NARROW, WIDE, POOR], NOWHERE, 0, id="a hopeless start counts for nothing"),
        pytest.param([((1, 0), 0, 1e-4), WIDE], (1, 0), 4, id="a slight one never serves"),
        pytest.param([NARROW, ((1e6, 1e6), 30, 1e4)], (1e6, 1e6), 0, id="nor does a far valley"),
        pytest.param([NARROW, ((9, 9), 30, 1e9)], (9, 9), 0, id="nor a flat one"),
    ],
)
def test_which_minimum_is_the_fit(peaks, start, chi2):
    assert choose_fit(gaussians(*peaks), np.array(start, dtype=float)).chi2 == chi2


@given(
    st.lists(st.tuples(st.floats(0, 30), st.floats(1e-4, 0.05)), min_size=1, max_size=8), st.integers(0, 7)
)
def test_no_minimum_is_lost_and_none_is_both_deeper_and_heavier_than_the_fit(shapes, own):
    minima = gaussians(
        *(((np.sin(at) / 100, np.cos(at) / 100), *shape) for at, shape in enumerate(sorted(shapes)))
    )
    fit = choose_fit(minima, minima[own % len(minima)].values)
    assert sorted(map(id, fit.minima)) == sorted(map(id, minima))
    assert not any(other.chi2 < fit.chi2 and other.weight > 1.01 * fit.minima[0].weight for other in minima)


def test_leaps_move_one_parameter_within_the_bounds(hera, hera_fit):
    starts = leaps(hera, hera_fit.values)
    assert np.isfinite(hera.log_density(starts)).all()
    moved = starts != hera_fit.values
    assert (moved.sum(axis=1) == 1).all() and moved.any(axis=0).all()


def test_a_crossing_joins_what_two_minima_change(hera, hera_fit):
    minima = np.tile(hera_fit.values, (3, 1))
    minima[1, :2] += [0.1, 0.01]
    minima[2, :2] += [-0.01, 2.0]
    starts = crossings(hera, minima, 5, np.random.default_rng(0))
    np.testing.assert_allclose(starts - hera_fit.values, [[0.1, 2.0] + [0] * 8], atol=1e-12)


def test_going_on_from_an_earlier_fit_keeps_each_minimum_once(hera, hera_fit):
    again = refit(hera, minima_of(Fit(hera_fit.minima * 2)))
    assert [each.chi2 for each in again.minima] == pytest.approx(
        [each.chi2 for each in hera_fit.minima], abs=1e-3
    )


def test_the_lowest_and_the_heaviest_minima_are_always_shown_and_named():
    light = [((at, 0), 1 + at / 10, 1e-4) for at in range(2, 8)]
    minima = gaussians(((0, 1), 9, 0.02), ((1, 0), 0, 1e-5), *light, ((0, 400), 12, 5))
    fit, names = Fit(tuple(minima)), ["B", "C"]
    (table,) = minima_tables(names, fit)
    assert table.header == ("minimum", "1", "2", "3", "4", "9")
    _, lowest, heaviest = fit_notes(names, fit, 10)
    assert lowest.startswith("Minimum 2 has a lower χ², 0.00")
    assert heaviest.startswith("Minimum 9, where C is 400 instead of 1, outweighs")
    assert len(fit_notes(names, Fit(tuple(gaussians(WIDE, POOR))), 10)) == 1
