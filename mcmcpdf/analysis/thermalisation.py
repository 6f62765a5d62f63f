"""Where chains have forgotten their starting points (Gbedo and Mangin-Brinet, DIS 2017)."""

from collections.abc import Sequence

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.records import record


@record
class Thermalisation:
    """Draws `[cut:]` of every chain are kept. The chains in `never` did not thermalise: they fail."""

    cut: int
    never: tuple[int, ...]


def thermalisation_cut(log_density: Array, modes: Array | None = None) -> Thermalisation:
    """Cut all chains at the latest of their first states to reach the median density.

    The median is pooled over the second halves of `log_density` (chain, draw), separately for each label
    in `modes`, which is (chain, draw) or (chain,).
    """
    chains, draws = log_density.shape
    labels = np.broadcast_to(0 if modes is None else np.reshape(modes, (chains, -1)), (chains, draws))
    late_density, late_labels = log_density[:, draws // 2 :], labels[:, draws // 2 :]
    reached = np.zeros((chains, draws), bool)
    for label in np.unique(late_labels):
        reached |= (labels == label) & (log_density >= np.median(late_density[late_labels == label]))
    reached &= np.isfinite(log_density)
    never = np.flatnonzero(~reached.any(axis=1))
    return Thermalisation(int(reached.argmax(axis=1).max()), tuple(never.tolist()))


def nearest_mode(theta: Array, centres: Sequence[Array], covariances: Sequence[Array]) -> Array:
    """Label each point of theta (..., d) with the nearest mode, in that mode's own standard deviations."""
    distances = []
    for centre, covariance in zip(centres, covariances, strict=True):
        offsets = theta - centre
        distances.append(np.einsum("...i,...i->...", offsets @ np.linalg.pinv(covariance), offsets))
    return np.argmin(distances, axis=0)
