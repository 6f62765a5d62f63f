"""D'Agostini's bias, Nucl. Instrum. Meth. A 346 (1994) 306: values with a common normalisation error.

The wrong treatments exist only here. The others run through the likelihood that real fits use.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.likelihood import LikelihoodSettings
from mcmcpdf.data import Data
from mcmcpdf.data.dataset import DataSet, DisProcess
from mcmcpdf.model.likelihood.errors import error_model
from mcmcpdf.model.likelihood.gaussian import Likelihood

# The paper's example: 2% errors on each value, and 10% on both.
VALUES, ERRORS, NORMALISATION = np.array([8.0, 8.5]), np.array([0.16, 0.17]), 0.1


def _rescaled_values(values: Array, errors: Array, normalisation: float, average: float) -> float:
    """A fitted factor on the values, but not on their errors."""
    pulls, target = values / errors, average / errors
    factor = (pulls @ target + normalisation**-2) / (pulls @ pulls + normalisation**-2)
    return float(np.sum((factor * pulls - target) ** 2) + ((factor - 1) / normalisation) ** 2)


def _measured_covariance(values: Array, errors: Array, normalisation: float, average: float) -> float:
    """The normalisation in the covariance, in proportion to the measured values."""
    covariance = np.diag(errors**2) + normalisation**2 * np.outer(values, values)
    return float((values - average) @ np.linalg.solve(covariance, values - average))


def _as_fitted(data: Data, settings: LikelihoodSettings, t0: Array | None, average: float) -> float:
    predictions = np.full((1, data.points), average)
    likelihood = Likelihood(error_model(data, settings, t0), data.values, 0 * data.values)
    return likelihood.evaluate(predictions, data.values - predictions, True)[0][0]


def _minimum(chi2: Callable[[float], float], values: Array) -> tuple[float, float]:
    from scipy.optimize import minimize_scalar

    best = minimize_scalar(chi2, bounds=(1e-3 * values.min(), values.max()), options={"xatol": 1e-9}).x
    step = 1e-3 * best
    return best, step * np.sqrt(2 / (chi2(best + step) - 2 * chi2(best) + chi2(best - step)))


def averages(
    values: Array = VALUES, errors: Array = ERRORS, normalisation: float = NORMALISATION
) -> dict[str, tuple[float, float]]:
    """The average of positive values and its error, under each treatment of their normalisation."""
    none = np.zeros(len(values))
    data_set = DataSet(
        name="example",
        process=DisProcess("NC", "F2", 0),
        kinematics={},
        rows=np.arange(len(values)),
        values=values,
        statistical=none,
        uncorrelated_scaled=none,
        uncorrelated_fixed=errors,
        sources=("normalisation",),
        correlated=normalisation * values[:, None],
        scaled=np.array([True]),
    )
    chi2 = partial(_as_fitted, Data((data_set,)))
    fitted = _minimum(partial(chi2, LikelihoodSettings(), None), values)
    wrong = {
        "values rescaled, errors not": _rescaled_values,
        "covariance from the data": _measured_covariance,
    }
    return {
        "fitted": fitted,
        "offset": _minimum(partial(chi2, LikelihoodSettings(normalisation="offset"), None), values),
        "t0": _minimum(partial(chi2, LikelihoodSettings(normalisation="t0"), none + fitted[0]), values),
        **{
            f"wrong: {name}": _minimum(partial(function, values, errors, normalisation), values)
            for name, function in wrong.items()
        },
    }
