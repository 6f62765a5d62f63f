"""The operator for a card's data."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.cache import cached
from mcmcpdf.card import Card
from mcmcpdf.data import Data
from mcmcpdf.data.dataset import DataSet, DisProcess, GridProcess
from mcmcpdf.records import record
from mcmcpdf.theory.limits import check_coupling, check_dis, check_hadronic_size, free_bounds
from mcmcpdf.theory.operator.combination import ASYMMETRY, PLAIN, RATIO, Combination
from mcmcpdf.theory.operator.interpolation import expand
from mcmcpdf.theory.operator.operator import Operator
from mcmcpdf.theory.qcd.coupling import Qcd
from mcmcpdf.theory.setup import Setup
from mcmcpdf.theory.xspace.grid import Grid

# The range of relative errors that the interpolation in α_s and the masses adapts to.
_PRECISION_RANGE = (1e-4, 0.3)
# Room below the smallest x for Nachtmann's ξ.
_X_MARGIN = 0.99


@record
class Request:
    """The part of a data set that its predictions depend on."""

    process: DisProcess | GridProcess
    kinematics: dict[str, Array]
    rows: Array

    @property
    def operation(self) -> int:
        if isinstance(self.process, DisProcess):
            return RATIO if self.process.target == "deuteron/proton" else PLAIN
        return {"ratio": RATIO, "asymmetry": ASYMMETRY}.get(self.process.operation, PLAIN)

    @property
    def factors(self) -> Array:
        if isinstance(self.process, DisProcess):
            return np.ones(len(self.rows))
        return self.process.factors[self.rows]


def _layout(requests: list[Request]) -> Combination:
    """The DIS sets' rows come first. Within a set, the rows of a second operand follow those of the first."""
    first, second, start = {}, {}, 0
    for index in sorted(
        range(len(requests)), key=lambda index: isinstance(requests[index].process, GridProcess)
    ):
        count = len(requests[index].rows)
        first[index] = start + np.arange(count)
        second[index] = first[index] + count * (requests[index].operation != PLAIN)
        start = second[index][-1] + 1
    operation = np.concatenate([np.full(len(request.rows), request.operation) for request in requests])
    factor = np.concatenate([request.factors for request in requests])
    in_order = [np.concatenate([rows[key] for key in sorted(rows)]) for rows in (first, second)]
    return Combination(operation, in_order[0], in_order[1], None if (factor == 1).all() else factor)


def _compute(setup: Setup, requests: list[Request], free: Mapping[str, float]) -> Operator:
    # Imported here, since loading a cached operator should not wait for SciPy.
    from mcmcpdf.theory.dis.matrix import dis_matrix
    from mcmcpdf.theory.hadronic.cross_sections import CrossSections
    from mcmcpdf.theory.operator.quadratic import HadronicBlock
    from mcmcpdf.theory.qcd.evolution import Evolution

    dis = [
        (request.process, request.kinematics)
        for request in requests
        if isinstance(request.process, DisProcess)
    ]
    hadronic = [
        CrossSections(request.process, request.rows, setup.settings, setup.fixed)
        for request in requests
        if isinstance(request.process, GridProcess)
    ]
    smallest_x = [kinematics["x"].min() for _, kinematics in dis] + [each.smallest_x for each in hadronic]
    grid = Grid.reaching(_X_MARGIN * min(smallest_x))
    evolution = Evolution(setup.qcd(free), grid, setup.flavours)
    no_rows = np.empty((0, evolution.size))
    linear = np.vstack([no_rows, *(dis_matrix(*each, setup.settings, evolution) for each in dis)])
    bilinear = (HadronicBlock(tuple(each.fold(evolution) for each in hadronic)),) if hadronic else ()
    layout = _layout(requests)
    is_trivial = layout.factor is None and np.array_equal(layout.second, np.arange(len(layout.second)))
    return Operator(
        grid.x, linear, bilinear, combination=None if is_trivial else layout, flavours=setup.flavours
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
    return [Request(data_set.process, data_set.kinematics, data_set.rows) for data_set in data.sets]


def _relative_errors(data_set: DataSet) -> Array:
    return np.clip(
        np.sqrt(data_set.diagonal_variance) / (np.abs(data_set.values) + 1e-300), *_PRECISION_RANGE
    )


def build_operator(card: Card, data: Data, map: Map = map) -> Operator:
    """The operator for all points of `data`, from the cache if it is there. `map` spreads the nodes."""
    requests = _checked_requests(card, data)
    bounds, setup = free_bounds(card), Setup.from_card(card)
    build = partial(_at_node, setup, requests)
    if not bounds:
        return build({})

    layout = _layout(requests)
    precision = np.empty(layout.second.max() + 1)
    precision[layout.first] = precision[layout.second] = np.concatenate(
        [_relative_errors(each) for each in data.sets]
    )

    def errors(rows: Array) -> Array:
        return precision * np.abs(rows) + 1e-300

    key = (setup.key, requests, bounds, precision)
    return cached("operator", key, lambda: expand(build, bounds, errors, map))


def direct_operator(card: Card, data: Data, theory: Mapping[str, float]) -> Operator:
    """The operator at given values of the free theory parameters, not interpolated, on the same nodes."""
    return _compute(Setup.from_card(card), _checked_requests(card, data), theory)
