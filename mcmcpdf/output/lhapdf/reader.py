"""Any LHAPDF6 set, read without LHAPDF, for comparison with a fit."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from statistics import NormalDist

import numpy as np
import yaml
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field, ValidationError

from mcmcpdf.analysis import ONE_SIGMA, Interval
from mcmcpdf.arrays import Array
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import MEGABYTE, read_text
from mcmcpdf.output.lhapdf.files import MAX_MEMBERS, info_path, member_path, read_member
from mcmcpdf.studies.ensemble import Flavour
from mcmcpdf.studies.members import uncertainty
from mcmcpdf.theory.flavours import combination


class _Info(BaseModel):
    """The keys used here. Each `+name` in ErrorType is a pair of last members that vary a parameter."""

    NumMembers: int = Field(ge=1, le=MAX_MEMBERS)
    ErrorType: str = Field(default="none", pattern=r"(?i)^(replicas|hessian|symmhessian|none)(\+\w+)*$")
    ErrorConfLevel: float = Field(default=100 * ONE_SIGMA, lt=100)


class LhapdfSet:
    """The set in `folder`, which holds NAME.info and the members NAME_0000.dat, ..."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self.name = self.folder.name
        path = info_path(self.folder)
        try:
            entries = yaml.load(read_text(path, MEGABYTE), yaml.BaseLoader)
            if isinstance(entries, dict) and entries.get("NumMembers") == "1":
                entries.pop("ErrorType", None)
            info = _Info.model_validate(entries)
        except (yaml.YAMLError, RecursionError):
            raise InputError(f"{path}: not valid YAML") from None
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"{path}: {''.join(map(str, first['loc'])) or 'the top level'}: {first['msg']}"
            ) from None
        self.size = info.NumMembers
        self.error_type, *variations = info.ErrorType.lower().split("+")
        self._core = self.size - 2 * len(variations)
        if self._core < 1 or {"hessian": self._core % 2 == 0, "none": self.size > 1}.get(self.error_type):
            raise InputError(f"{path}: {self.size} members do not go with the ErrorType {info.ErrorType}")
        rescaled = self.error_type != "replicas" and info.ErrorConfLevel > 0
        self._sigmas = NormalDist().inv_cdf(0.5 + info.ErrorConfLevel / 200) if rescaled else 1.0

    def xf(self, flavours: Sequence[Flavour], x: ArrayLike, q2: float) -> Array:
        """x f (member, flavour, x) by cubic splines in ln x and ln Q; NaN outside the x range."""
        return np.array([self._member(index, flavours, np.log(x), q2**0.5) for index in range(self.size)])

    def band(self, flavours: Sequence[Flavour], x: ArrayLike, q2: float) -> Interval:
        """The 68% band (flavour, x) by the set's own errors, with variations added in quadrature."""
        values = self.xf(flavours, x, q2)
        core = uncertainty(values[: self._core], self.error_type)
        varied = uncertainty(np.concatenate([core.centre[None], values[self._core :]]), "hessian")
        down = np.hypot(core.centre - core.lower, core.centre - varied.lower) / self._sigmas
        up = np.hypot(core.upper - core.centre, varied.upper - core.centre) / self._sigmas
        return Interval(core.centre, core.centre - down, core.centre + up)

    def _member(self, index: int, flavours: Sequence[Flavour], log_x: Array, q: float) -> Array:
        from scipy.interpolate import CubicSpline

        wanted = np.array([combination(flavour) for flavour in flavours])
        path = member_path(self.folder, index)
        try:
            grid = read_member(path, q)
            at_scale = CubicSpline(np.log(grid.q), grid.values, axis=1)(np.log(q))
            values = CubicSpline(np.log(grid.x), at_scale, extrapolate=False)(log_x)
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
        partons = [
            column for column, flavour in enumerate(grid.flavours) if abs(flavour) <= 6 or flavour == 21
        ]
        # The partons' channel weights are orthogonal, so projection expresses any flavour by them.
        basis = np.array([combination(grid.flavours[column]) for column in partons])
        return (wanted @ basis.T / (basis**2).sum(axis=1)) @ values[..., partons].T
