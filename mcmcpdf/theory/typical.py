"""What input PDFs look like, for judging which parts of an operator can be dropped."""

from collections.abc import Sequence

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.flavours import input_flavours


def typical_input(x: Array, flavours: Sequence[str]) -> Array:
    """The node values (1, F) of a proton of roughly the right shape."""
    return np.concatenate([flavour.typical(x) for flavour in input_flavours(flavours)])[None]


def smooth_inputs(x: Array, flavours: Sequence[str], correlation_length: float = 3.0) -> Array:
    """L, where L z with z ~ N(0, 1) is each flavour's usual size times a Matérn 5/2 process in logit x."""
    position = np.log(x / (1 - x))
    distance = np.sqrt(5) * np.abs(position[:, None] - position) / correlation_length
    variances, modes = np.linalg.eigh((1 + distance + distance**2 / 3) * np.exp(-distance))
    process = modes * np.sqrt(np.maximum(variances, 0))
    sizes = np.concatenate([flavour.envelope(x) for flavour in input_flavours(flavours)])
    return sizes[:, None] * np.kron(np.eye(len(flavours)), process)
