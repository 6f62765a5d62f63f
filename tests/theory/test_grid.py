"""Interpolation and convolution against closed forms."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from mcmcpdf.theory.xspace.convolution import Kernel, Quadrature
from mcmcpdf.theory.xspace.grid import Grid

rises = st.floats(-0.9, 1.5)
falls = st.floats(0.3, 12)


@given(rises, falls, st.floats(-9, -1))
def test_interpolation_of_power_laws(rise, fall, log_x_min):
    grid = Grid.reaching(10**log_x_min)
    x = np.concatenate([np.geomspace(10**log_x_min, 0.5, 40), np.linspace(0.5, 0.9, 20)])
    found = grid.interpolation(x) @ (grid.x**rise * (1 - grid.x) ** fall)
    np.testing.assert_allclose(found, x**rise * (1 - x) ** fall, rtol=5e-5)


def test_interpolation_is_exact_at_the_nodes_and_zero_at_one():
    grid = Grid.reaching(1e-5)
    np.testing.assert_allclose(grid.interpolation(grid.x), np.eye(grid.size), atol=1e-9)
    assert not grid.interpolation(np.array([1.0])).any()


@given(rises, falls, st.floats(1e-6, 0.9))
def test_plus_distribution_against_adaptive_quadrature(rise, fall, x):
    def pdf(x):
        return x**rise * (1 - x) ** fall

    def integrand(log):
        z = np.exp(log)
        return z * np.log1p(-z) / (1 - z) * (pdf(x / z) - pdf(x))

    expected = quad(integrand, np.log(x), 0, epsabs=0, epsrel=1e-6, limit=200)[0]
    expected += pdf(x) * (np.log1p(-x) ** 2 / 2 + 3)
    grid = Grid.reaching(1e-6)
    quadrature = Quadrature(grid, np.array([x]))
    fraction = quadrature.fraction
    kernel = Kernel(singular=fraction.log_complement / fraction.complement, delta=3)
    np.testing.assert_allclose(
        quadrature.matrix(kernel) @ pdf(grid.x), expected, rtol=1e-5, atol=1e-5 * pdf(x)
    )
