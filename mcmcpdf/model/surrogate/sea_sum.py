"""A layer that straightens the sea of a Gaussian process.

At small x the data fix the sum 4 ū + d̄ + s, and leave its shares free. A process is linear in the logarithm
of each flavour, and there that constraint is a narrow, strongly curved surface. So all three logarithms get a
further, common term, which makes the logarithm of the sum linear again. The term depends only on differences
between the flavours, which it does not change: the Jacobian is 1, and the inverse is to take it away.
"""

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.gaussian_process import GaussianProcessPdfs
from mcmcpdf.data.dataset import DisProcess
from mcmcpdf.inference.transport.layers import Image
from mcmcpdf.model.pdfs.gaussian_process import Processes
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.records import record

_SQUARED_CHARGES = {"ubar": 4.0, "dbar": 1.0, "s": 1.0}  # in ninths
_NODES, _LARGEST_X = 16, 0.1  # the valence quarks take over beyond it
_PRIOR_WIDTHS = (1.0, 0.2, 0.0)  # of ln A, B and C, by which the common term is shared with the process
_TOLERANCE = 0.01  # about the data's precision: a closer fit of the term would only make it rougher


@record
class SeaSum:
    """It acts on each sea flavour's ln A, B, C and weights of the basis functions."""

    rows: Array
    differences: Array  # (flavours × nodes, rows): each logarithm less their mean, weighted by their shares
    log_shares: Array  # (flavours × nodes, 1): the shares at the centre, less the differences there
    shifts: Array  # (rows, nodes): the common term's effect

    def _term(self, x: Array) -> tuple[Array, Array]:
        """How far the sum's logarithm exceeds its tangent, as a shift of the rows; and the shares."""
        parts = np.exp(self.differences @ x[self.rows] + self.log_shares).reshape(
            len(_SQUARED_CHARGES), _NODES, -1
        )
        total = parts.sum(axis=0)
        return self.shifts @ np.log(total), parts / total

    def forward(self, x: Array) -> Image:
        (shift, shares), image = self._term(x), x.copy()
        image[self.rows] -= shift

        def pull_back(gradient: Array) -> Array:
            on_parts = shares * (self.shifts.T @ gradient[self.rows])
            gradient[self.rows] -= self.differences.T @ on_parts.reshape(len(self.differences), -1)
            return gradient

        return image, lambda: np.zeros(x.shape[1]), pull_back

    def inverse(self, image: Array) -> Array:
        x = image.copy()
        x[self.rows] += self._term(image)[0]
        return x


def sea_sum(posterior: Posterior, processes: Processes, centre: Array, scales: Array) -> SeaSum | None:
    """The layer about `centre`, for weights in units of their `scales` there.

    None without data at small x, or if a sea flavour may have either sign.
    """
    smallest = min(
        (each.kinematics["x"].min() for each in posterior.data.sets if isinstance(each.process, DisProcess)),
        default=1,
    )
    pdfs = posterior.card.pdfs
    assert isinstance(pdfs, GaussianProcessPdfs)
    if smallest > _LARGEST_X / 10 or _SQUARED_CHARGES.keys() & pdfs.gaussian_process.either_sign:
        return None
    x, sea = (
        np.geomspace(smallest, _LARGEST_X, _NODES),
        [processes.names.index(name) for name in _SQUARED_CHARGES],
    )
    named = [
        [posterior.names.index(f"{key}_{name}") for key in ("ln_A", "B", "C")] for name in _SQUARED_CHARGES
    ]
    rows = np.hstack([named, processes.coefficients[sea]])
    units = np.hstack([np.ones((len(sea), 3)), scales[sea]])
    design = np.column_stack([np.ones_like(x), np.log(x), np.log1p(-x), processes.basis(x)])
    logarithms = np.einsum("fg,xk,fk->fxgk", np.eye(len(sea)), design, units).reshape(len(sea), _NODES, -1)
    shares = np.exp(logarithms @ centre[rows.ravel()]) * np.array(list(_SQUARED_CHARGES.values()))[:, None]
    shares /= shares.sum(axis=0)
    differences = (logarithms - np.einsum("fx,fxr->xr", shares, logarithms)).reshape(shares.size, -1)
    # The smoothest function under the prior that takes the term's values at the nodes
    spread = design * np.concatenate([_PRIOR_WIDTHS, scales[sea].min(axis=0)]) ** 2
    common = np.linalg.solve(spread @ design.T + _TOLERANCE**2 * np.eye(_NODES), spread).T
    return SeaSum(
        rows=rows.ravel(),
        differences=differences,
        log_shares=(np.log(shares).ravel() - differences @ centre[rows.ravel()])[:, None],
        shifts=(common / units[..., None]).reshape(rows.size, _NODES),
    )
