"""χ² and its users when the uncorrelated errors are tiny or absent, against exact rational arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcmcpdf import Posterior
from mcmcpdf.card.data import DataSettings
from mcmcpdf.card.likelihood import LikelihoodSettings
from mcmcpdf.data import load_data
from mcmcpdf.errors import InputError
from mcmcpdf.model.likelihood.errors import ErrorModel, error_model
from mcmcpdf.model.likelihood.gaussian import Likelihood
from mcmcpdf.model.likelihood.whitening import Whitening

POINTS, SOURCES = 7, 5
rational = np.vectorize(Fraction, otypes=[object])

CARD = """
data:
  sets: [{path: table.csv, observable: F2, current: NC}]
pdfs:
  g:    {A: sum_rule, B: 0.1, C: Cg}
  uv:   {A: sum_rule, B: 0.7, C: 4.8, E: 11}
  dv:   {A: sum_rule, B: 0.7, C: 4}
  ubar: {A: 0.12, B: -0.127, C: 3.4}
  dbar: {A: 0.12, B: -0.127, C: 5.6}
  s:    {A: 0.08, B: -0.127, C: 5.6}
parameters:
  Cg: {start: 6.8}
"""
TABLE = (
    "x,Q2,value,uncor:add,corr_a:add,corr_b:add\n0.002,60,1.33,{0},0.03,0.01\n0.013,300,0.86,{0},0.01,0.02\n"
)


def exactly(errors, predictions, residuals):
    """rᵀ C⁻¹ r and ln det C, by Gaussian elimination without rounding."""
    sources = rational(errors.sources(predictions))
    covariance = np.diag(rational(errors.variances(predictions))) + sources @ sources.T
    table = np.column_stack([covariance, rational(residuals)])
    for row in range(len(table)):
        table[row + 1 :] -= np.outer(table[row + 1 :, row] / table[row, row], table[row])
    pivots = np.diag(table)
    return float(np.sum(table[:, -1] ** 2 / pivots)), sum(math.log(pivot) for pivot in pivots)


def random_errors(generator, size, bare):
    """The first `bare` points have own errors of `size` times their correlated ones."""
    own = np.where(np.arange(POINTS) < bare, size, 1) ** 2 * generator.uniform(1e-4, 1e-3, (3, POINTS))
    kinds = generator.random(SOURCES) < generator.choice([0, 0.5, 1])
    sources = 0.03 * generator.standard_normal((POINTS, SOURCES))
    return ErrorModel(generator.uniform(0.5, 2, POINTS), *own, sources * kinds, sources * ~kinds)


@settings(max_examples=60)
@given(
    st.integers(0, 2**32),
    st.sampled_from([0, 1e-12, 1e-9, 1e-6, 1e-4, 2e-3, 1e-2]),
    st.sampled_from([1, 3, SOURCES, POINTS]),
    st.sampled_from([0.01, 0.7]),
)
def test_chi2_is_exact_at_any_size_of_the_own_errors(seed, size, bare, distance):
    generator = np.random.default_rng(seed)
    errors = random_errors(generator, size, bare if size else min(bare, SOURCES))
    predictions = errors.measured * np.exp(distance * generator.standard_normal((1, POINTS)))
    residuals = errors.measured - predictions
    quadratic, log_determinant = exactly(errors, predictions[0], residuals[0])
    variances, measured = errors.variances(predictions[0]), errors.variances(errors.measured)
    expected = quadratic + np.log(variances[measured > 0] / measured[measured > 0]).sum()
    # With more such points than sources, χ² itself grows as 1 / size², and so does the rounding of the data.
    relative = 1e-7 + (1e-14 / size if size and bare > SOURCES else 0)

    for sampling, derivatives in [(False, False), (False, True), (True, False)]:
        likelihood = Likelihood(errors, errors.measured, 0 * errors.measured, sampling)
        found = likelihood.evaluate(predictions, residuals, derivatives)[0]
        assert found == pytest.approx(expected, rel=relative + 1e-4 * sampling, abs=1e-6 + 1e-2 * sampling)
    whitening = Whitening(errors.frozen(predictions[0]))
    assert np.sum(whitening(residuals) ** 2) == pytest.approx(quadratic, rel=relative)
    assert np.sum(residuals * whitening.solve(residuals)) == pytest.approx(quadratic, rel=relative)
    if bare <= SOURCES:
        pulls, shifts, logarithms, _ = likelihood.parts(predictions, residuals)
        assert np.sum(pulls**2 + logarithms) + np.sum(shifts**2) == pytest.approx(
            expected, rel=1e-6, abs=1e-6
        )
        overlap = log_determinant - np.log(variances[variances > 0]).sum()
        assert errors.log_overlap(predictions[0]) == pytest.approx(overlap, abs=1e-6)


@pytest.mark.parametrize("size", [0, 1e-9])
@pytest.mark.parametrize("seed", range(4))
def test_gradients_and_noise_without_own_errors(seed, size):
    generator = np.random.default_rng(seed)
    errors = random_errors(generator, size, 3)
    likelihood = Likelihood(errors, errors.measured, 0 * errors.measured)
    centre = errors.measured * (1 + 0.03 * generator.standard_normal((1, POINTS)))

    def evaluate(predictions):
        return likelihood.evaluate(predictions, errors.measured - predictions, True)

    steps = 1e-6 * np.eye(POINTS)
    slopes = (evaluate(centre + steps)[0] - evaluate(centre - steps)[0]) / 2e-6
    np.testing.assert_allclose(np.subtract(*evaluate(centre)[1]())[0], slopes, rtol=1e-5)

    frozen = errors.frozen(centre[0])
    whitening, unit = Whitening(frozen), np.eye(POINTS)
    white = whitening(frozen.noise(np.eye(POINTS + SOURCES)))
    np.testing.assert_allclose(white.T @ white, unit, atol=1e-10)
    np.testing.assert_allclose(whitening.pull_back(unit), whitening(unit).T, atol=1e-10)


@pytest.mark.parametrize("error", ["1e-6", "1e-10", "1e-200", "0"])
def test_a_token_error_changes_nothing(tmp_path, error):
    (tmp_path / "table.csv").write_text(TABLE.format(error))
    (tmp_path / "card.yaml").write_text(CARD)
    posterior = Posterior.from_card(tmp_path / "card.yaml")
    assert posterior.chi2(posterior.start)[0] == pytest.approx(4.4924, abs=1e-3)


def test_a_singular_covariance_is_refused(tmp_path):
    (tmp_path / "table.csv").write_text(TABLE.format(0) + "0.1,300,0.4,0,0.01,0.01\n")
    sets = [{"path": tmp_path / "table.csv", "observable": "F2", "current": "NC"}]
    with pytest.raises(InputError, match=r"point 3: .* singular"):
        load_data(DataSettings(sets=sets))


def test_nnpdfs_t0_rescales_every_multiplicative_error(hera):
    """Ball et al., arXiv:0912.2276, with the statistical error additive."""
    data, chosen = hera.data, LikelihoodSettings(errors="t0")
    t0 = np.abs(hera.predictions(hera.start)[0])
    ratio = np.where(data.values > 0, t0 / data.values, 1)
    own = data.statistical**2 + data.uncorrelated_fixed**2 + (ratio * data.uncorrelated_scaled) ** 2
    sources = ratio[:, None] * data.correlated_scaled + data.correlated_fixed
    residuals = data.values - 1.01 * t0
    expected = residuals @ np.linalg.solve(np.diag(own) + sources @ sources.T, residuals)
    likelihood = Likelihood(error_model(data, chosen, t0), data.values, 0 * t0)
    assert chosen.normalisation == "t0"
    assert likelihood.evaluate(1.01 * t0[None], residuals[None], False)[0] == pytest.approx(
        expected, rel=1e-9
    )
