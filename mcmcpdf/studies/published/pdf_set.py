"""A published set, for use from Python."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mcmcpdf.analysis import Interval
from mcmcpdf.arrays import Array
from mcmcpdf.data.lhapdf.grid_set import PARTONS, GridSet
from mcmcpdf.studies.published.error_types import MemberErrors
from mcmcpdf.studies.samples import Flavour
from mcmcpdf.theory.flavours import combination


class LhapdfSet(GridSet):
    """Any LHAPDF6 grid set, by its folder or by its name in LHAPDF_DATA_PATH; or only its `member`."""

    @property
    def error_type(self) -> str:
        """The kind of the set's members, such as `hessian` or `replicas`; `none` for a single one."""
        return self.info.word("ErrorType", "unknown").split("+")[0] if self.size > 1 else "none"

    @cached_property
    def errors(self) -> MemberErrors:
        """The rules that turn any quantity's values for the members into its uncertainty."""
        return MemberErrors.stated(self.info, self.size)

    def xf(self, flavours: Flavour | Sequence[Flavour], x: ArrayLike, q2: ArrayLike) -> Array:
        """x f (member, ...). `x` and `q2` broadcast; a list of flavours adds an axis before theirs."""
        wanted = np.array(flavours, dtype=object)
        ids = [*PARTONS, *(each for each in self.members[0].flavours if each not in PARTONS)]
        weights = np.array([_weights(flavour, ids) for flavour in wanted.ravel()]).reshape(-1, len(ids))
        values = np.einsum("fi,mi...->mf...", weights, self.partons(ids, x, q2))
        return values.reshape(self.size, *wanted.shape, *values.shape[2:])

    def band(self, flavours: Flavour | Sequence[Flavour], x: ArrayLike, q2: ArrayLike) -> Interval:
        """The 68% band of `xf` by the set's own errors, with variations added in quadrature."""
        return self.errors.band(self.xf(flavours, x, q2))


def _weights(flavour: Flavour, ids: list[int]) -> Array:
    """A flavour as a sum of the set's columns, of which those after the partons are such as the photon."""
    if flavour in ids[len(PARTONS) :] or flavour == 22:
        return 1.0 * np.equal(ids, flavour)
    partons = np.array([combination(parton) for parton in PARTONS])
    return np.pad(np.linalg.solve(partons.T, combination(flavour)), (0, len(ids) - len(PARTONS)))
