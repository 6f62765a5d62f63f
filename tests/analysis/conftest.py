import numpy as np
import pytest


@pytest.fixture(scope="session")
def ar1():
    def chains(rho, shape, seed=0):
        """Stationary AR(1) chains of unit variance, for which τ = (1 + ρ) / (1 - ρ) / 2."""
        samples = np.random.default_rng(seed).normal(size=shape[::-1])
        for draw in range(1, len(samples)):
            samples[draw] = rho * samples[draw - 1] + np.sqrt(1 - rho**2) * samples[draw]
        return samples.T.copy()

    return chains
