"""The operator for a card's data."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.cache import cached
from mcmcpdf.card import Card
from mcmcpdf.data import Data
from mcmcpdf.data.dataset import DataSet, DisProcess, GridProcess
from mcmcpdf.theory.layout import Request, layout
from mcmcpdf.theory.limits import X_MARGIN, check_coupling, check_dis, check_hadronic_size, free_bounds
from mcmcpdf.theory.operator.interpolation import expand
from mcmcpdf.theory.operator.operator import Operator
from mcmcpdf.theory.operator.quadratic import HadronicBlock
from mcmcpdf.theory.qcd.coupling import Qcd
from mcmcpdf.theory.setup import Setup
from mcmcpdf.theory.xspace.grid import Grid

# The range of relative errors that the interpolation in α_s and the masses adapts to.
_PRECISION_RANGE = (1e-4, 0.3)
# A point with no own error is taken to be known to this share of its correlated errors.
_SMALLEST_OWN_ERROR = 0.03


def _compute(setup: Setup, requests: list[Request], free: Mapping[str, float]) -> Operator:
    # Imported here, since loading a cached operator should not wait for SciPy.
    from mcmcpdf.theory.dis.matrix import dis_matrix
    from mcmcpdf.theory.hadronic.cross_sections import CrossSections
    from mcmcpdf.theory.qcd.evolution import Evolution

    from_grids = {
        index: CrossSections(request.process, request.rows, setup.resolved)
        for index, request in enumerate(requests)
        if isinstance(request.process, GridProcess)
    }
    x_min = X_MARGIN * min(
        from_grids[index].smallest_x if index in from_grids else request.kinematics["x"].min()
        for index, request in enumerate(requests)
    )
    evolution = Evolution.of_inputs(setup.qcd(free), Grid.reaching(x_min), setup.flavours)
    linear, quadratic = {}, {}
    for index, request in enumerate(requests):
        if isinstance(request.process, DisProcess):
            linear[index] = dis_matrix(request.process, request.kinematics, setup.settings, evolution)
        elif from_grids[index].is_linear:
            linear[index] = from_grids.pop(index).matrix(evolution)
        else:
            quadratic[index] = from_grids.pop(index).fold(evolution, setup.flavours)
    combination = layout(requests, [*linear, *quadratic], setup.settings)
    return Operator(
        evolution.grid.x,
        np.vstack([np.empty((0, evolution.size)), *linear.values()]),
        (HadronicBlock(tuple(quadratic.values())),) if quadratic else (),
        None if combination.is_identity else combination,
        flavours=setup.flavours,
    )


def _at_node(setup: Setup, requests: list[Request], free: Mapping[str, float]) -> Operator:
    """Each node is cached, so a job that is stopped among them goes on from there."""
    key = (setup.key, requests, free)
    return cached("operator", key, partial(_compute, setup, requests, free))


def _checked_requests(card: Card, data: Data) -> list[Request]:
    qcd = Qcd.from_settings(
        card.theory, card.fixed | {name: low for name, (low, _) in free_bounds(card).items()}
    )
    lowest_q2 = np.inf
    for data_set in data.sets:
        # Grids are checked as they are read, which a cached operator does not need.
        if isinstance(data_set.process, DisProcess):
            check_dis(data_set, data_set.process, card.theory, qcd)
            lowest_q2 = min(lowest_q2, data_set.kinematics["q2"].min())
    check_hadronic_size(card, data.sets)
    check_coupling(card, lowest_q2 * card.theory.renormalisation_scale**2)
    return [Request.of(data_set) for data_set in data.sets]


def _relative_errors(data_set: DataSet) -> Array:
    floor = _SMALLEST_OWN_ERROR * np.linalg.norm(data_set.correlated, axis=1)
    errors = np.maximum(np.sqrt(data_set.diagonal_variance), floor)
    return np.clip(errors / (np.abs(data_set.values) + 1e-300), *_PRECISION_RANGE)


def build_operator(card: Card, data: Data, map: Map = map) -> Operator:
    """The operator for all points of `data`, from the cache if it is there. `map` spreads the nodes."""
    requests = _checked_requests(card, data)
    bounds, setup = free_bounds(card), Setup.from_card(card)
    build = partial(_at_node, setup, requests)
    if not bounds:
        return build({})

    precision = np.concatenate([_relative_errors(each) for each in data.sets])

    def errors(operator: Operator, rows: Array) -> Array:
        of_rows = precision
        if combination := operator.combination:
            of_rows = np.empty(len(rows))
            of_rows[combination.first] = of_rows[combination.second] = precision
        return of_rows * np.abs(rows) + 1e-300

    key = (setup.key, requests, bounds, precision)
    return cached("operator", key, lambda: expand(build, bounds, errors, map))


def direct_operator(card: Card, data: Data, theory: Mapping[str, float]) -> Operator:
    """The operator at given values of the free theory parameters, not interpolated, on the same nodes."""
    return _compute(Setup.from_card(card), _checked_requests(card, data), theory)
