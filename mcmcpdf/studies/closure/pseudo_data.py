"""A known truth, and the data that an experiment might have measured of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.errors import InputError
from mcmcpdf.fitting.minima import Fit, Minimum, finish
from mcmcpdf.fitting.search import exact_objective
from mcmcpdf.inference.optimise.bfgs import minimise
from mcmcpdf.inference.optimise.hessian import covariance_at
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.records import record
from mcmcpdf.studies.quantities import Quantities, is_pdf, set_index
from mcmcpdf.theory import build_operator, theory_parameters

FaultKind: TypeAlias = Literal["scale", "shift", "errors"]


@dataclass(frozen=True)
class Fault:
    """What one set gets wrong, unknown to the fit.

    `scale` multiplies its points by `size`. `shift` moves each by `size` times its own error. With `errors`,
    the true errors, correlated or not, are `size` times the quoted ones.
    """

    data_set: str
    kind: FaultKind
    size: float

    def __post_init__(self) -> None:
        if self.kind not in get_args(FaultKind):
            raise InputError(f"unknown fault {self.kind!r}: choose from {', '.join(get_args(FaultKind))}")
        if not (abs(self.size) <= 1000 and (self.size > 0 or self.kind == "shift")):
            raise InputError(f"{self}: the size must be at most 1000, and positive unless it is a shift")

    def __str__(self) -> str:
        return f"{self.data_set}:{self.kind}={self.size:.12g}"


@record
class Truth:
    """The true predictions, and the true values of those quantities that have one."""

    predictions: Array
    values: dict[str, float]


def truth_of(source: Posterior, theta: Array, quantities: Quantities, map: Map = map) -> Truth:
    """The PDFs of `source` at theta, as the truth behind `quantities`, which may be of another card.

    Parameters of the PDFs have true values only if both cards have the same `pdfs`.
    """
    posterior, names = quantities.posterior, quantities.names
    ours, theirs = posterior.card, source.card
    if source.data is posterior.data:
        predictions = source.predictions(theta)[0]
    else:
        operator = build_operator(theirs.model_copy(update={"data": ours.data}), posterior.data, map=map)
        predictions = source.observable(operator)(theta)[0]
    parameters = theirs.fixed | dict(zip(source.names, theta.tolist(), strict=True))
    shared = ours.free_names if ours.pdfs == theirs.pdfs else theory_parameters(ours)
    pdfs = Quantities(
        source, filter(is_pdf, names), map, quantities.operator if source is posterior else None
    )
    known = {name: parameters[name] for name in shared if name in parameters}
    known |= dict(zip(pdfs.names, pdfs(theta)[0].tolist(), strict=True))
    for each, points in zip(posterior.data.sets, posterior.data.slices, strict=True):
        known |= {f"{each.name}[{row}]": value for row, value in enumerate(predictions[points].tolist())}
    return Truth(predictions, {name: known[name] for name in names if name in known})


def pseudo_data(
    posterior: Posterior,
    predictions: Array,
    generator: np.random.Generator | None,
    faults: Sequence[Fault] = (),
) -> Array:
    """Data drawn about the true predictions, or without a `generator` their mean. V keeps the measured D."""
    frozen = posterior.errors.frozen(predictions)
    size = (1, sum(frozen.absolute.shape))
    noise = frozen.noise(generator.standard_normal(size) if generator else np.zeros(size))[0]
    mean = predictions.copy()
    for fault in faults:
        points = posterior.data.slices[set_index(posterior, fault.data_set)]
        if fault.kind == "shift":
            mean[points] += fault.size * frozen.point_errors(frozen.measured)[points]
        else:
            noise[points] *= fault.size
            mean[points] *= fault.size if fault.kind == "scale" else 1
    return mean + noise


def fit_near(posterior: Posterior, starts: Array) -> Fit:
    """The lowest minimum reached from these points, without the wide search that real data need."""
    descent = minimise(exact_objective(posterior), starts, posterior.lower, posterior.upper)
    best = descent.chi2.argmin()
    values, valid = descent.values[best], descent.converged[best]
    if not valid or (covariance := covariance_at(posterior.objective, values)) is None:
        values, covariance, valid = finish(posterior, values)
    return Fit((Minimum(values, float(posterior.chi2(values)[0]), covariance, 1.0, bool(valid)),))
