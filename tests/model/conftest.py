from pathlib import Path

import pytest

from mcmcpdf.fitting.minima import find_fit
from mcmcpdf.model.posterior import Posterior

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.fixture(scope="session")
def hera():
    return Posterior.from_card(CONFIGS / "hera.yaml")


@pytest.fixture(scope="session")
def hera_fit(hera):
    return find_fit(hera)
