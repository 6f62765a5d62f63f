"""How much of a posterior's precision comes from the data, and how much from the prior.

Near one point, the predictions are linear in the parameters and the prior is normal. The posterior's
precision matrix is then the sum of the data's, JᵀC⁻¹J, and the prior's.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.posterior import Posterior

_STEP = 1e-6  # of a finite difference, relative to 1 + |parameter|
_ON_A_BOUND = 1e-3  # in the parameter's error when all others are held
_SINGULAR = 1e-11  # a relative eigenvalue that is only rounding


def small_steps(posterior: Posterior, theta: Array) -> Array:
    """A step (d,) in each parameter for finite differences at theta, towards its further bound."""
    upwards = posterior.upper - theta >= theta - posterior.lower
    sizes = np.minimum(_STEP * (1 + np.abs(theta)), (posterior.upper - posterior.lower) / 4)
    return np.where(upwards, sizes, -sizes)


@dataclass(frozen=True)
class Precision:
    """The two precision matrices (d, d) at one point. Parameters that a bound holds there are not `free`."""

    data: Array
    prior: Array
    free: Array

    @classmethod
    def at(cls, posterior: Posterior, theta: Array) -> Self:
        """From finite differences of the whitened residuals, and of the prior's gradient."""
        steps = small_steps(posterior, theta)
        rows = np.vstack([theta, theta + np.diag(steps)])
        with np.errstate(all="ignore"):
            residuals, slopes = posterior.residuals(rows), posterior.penalty(rows)[1] / 2
            jacobian, curvature = (
                np.nan_to_num((each[1:] - each[0]) / steps[:, None], posinf=0, neginf=0)
                for each in (residuals, slopes)
            )
        data, prior = jacobian @ jacobian.T, (curvature + curvature.T) / 2
        np.fill_diagonal(prior, np.diag(prior).clip(min=0))  # A log-normal's tail curves the other way.
        room = np.minimum(theta - posterior.lower, posterior.upper - theta)
        held = room < _ON_A_BOUND / np.sqrt(np.abs(np.diag(data + prior)) + (1 + np.abs(theta)) ** -2)
        return cls(data, prior, ~held)

    @cached_property
    def axes(self) -> Array:
        """Steps (d, directions) of one standard deviation along independent directions of the posterior.

        A direction about which neither the data nor the prior say anything is left out.
        """
        total = (self.data + self.prior) * np.outer(self.free, self.free)
        sizes = np.sqrt(np.where(np.diag(total) > 0, np.diag(total), np.inf))
        values, vectors = np.linalg.eigh(total / np.outer(sizes, sizes))
        kept = values > _SINGULAR
        return vectors[:, kept] / np.sqrt(values[kept]) / sizes[:, None]

    @cached_property
    def data_shares(self) -> Array:
        """The data's share of the precision along each direction, from 0 to 1.

        These are the eigenvalues of the hat matrix, which takes the data to the fitted predictions. Their sum
        is the effective number of parameters (MacKay, Neural Computation 4 (1992) 415).
        """
        return 1 - np.linalg.eigvalsh(self.axes.T @ self.prior @ self.axes).clip(0, 1)

    def prior_shares(self, gradients: Array) -> Array:
        """For quantities with these gradients (k, d), the share of their variance that the prior decides.

        It is d ln(a quantity's error) / d ln(the widths of all priors): 0 if the data fix it, and 1 if its
        error grows with the priors. A quantity without an error gives NaN.
        """
        errors = gradients @ self.axes
        moves, variances = errors @ self.axes.T, np.vecdot(errors, errors)
        return (np.vecdot(moves @ self.prior, moves) / np.where(variances > 0, variances, np.nan)).clip(0, 1)
