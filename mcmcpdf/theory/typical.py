"""What input PDFs look like, for judging which parts of an operator can be dropped."""

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.theory.flavours import INPUT_FLAVOURS


def typical_input(x: Array) -> Array:
    """The node values (1, F) of a proton of roughly the right shape."""
    sea = 0.15 * x**-0.15 * (1 - x) ** 5
    valence = x**0.7 * (1 - x) ** 3
    flavours = [2 * (1 - x) ** 5, 4.4 * valence, 2.6 * valence * (1 - x), sea, sea, sea / 2]
    return np.concatenate(flavours)[None]


def smooth_inputs(x: Array, correlation_length: float = 3.0) -> Array:
    """L, where L z with z ~ N(0, 1) is each flavour's usual size times a Matérn 5/2 process in logit x."""
    position = np.log(x / (1 - x))
    distance = np.sqrt(5) * np.abs(position[:, None] - position) / correlation_length
    variances, modes = np.linalg.eigh((1 + distance + distance**2 / 3) * np.exp(-distance))
    process = modes * np.sqrt(np.maximum(variances, 0))
    # The slow fall leaves room for a sea that is as large as the valence quarks at large x.
    valence, sea = 3 * x**0.6 * (1 - x) ** 2, 0.15 * x**-0.2 * (1 - x) ** 2
    sizes = np.concatenate([10 * sea, valence, valence / 2, sea, sea, sea])
    return sizes[:, None] * np.kron(np.eye(len(INPUT_FLAVOURS)), process)
