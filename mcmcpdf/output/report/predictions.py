"""The page of `predict`: data against theory, with nothing fitted."""

from collections.abc import Iterator, Sequence

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.output.data_figures import data_plots
from mcmcpdf.output.page.section import Item, Section
from mcmcpdf.output.plot import BLACK, Panel, Plot, Series, guide, points
from mcmcpdf.output.table import Table, asymmetric, plus_minus
from mcmcpdf.output.text.predict import sets_table
from mcmcpdf.studies.published.prediction import SetPrediction


def prediction_sections(predictions: Sequence[SetPrediction]) -> Iterator[Section]:
    """The χ², and then each data set's figures and points."""
    first = predictions[0]
    yield Section("χ²", [sets_table(predictions), *(note for each in predictions for note in each.notes)])
    covariance = first.covariance.frozen(first.data.values)
    errors = np.sqrt(covariance.constant + np.vecdot(covariance.absolute, covariance.absolute))
    for number, found in enumerate(first.agreement(first.band)):
        figures = data_plots(f"data-{number + 1}", found)
        side_by_side = _side_by_side(predictions, number, errors)
        items: list[Item] = [
            f"The theory is that of {first.name}.",
            *figures,
            side_by_side,
            _points(predictions, number, errors),
        ]
        yield Section(found.data.name, items)


def _side_by_side(predictions: Sequence[SetPrediction], number: int, errors: Array) -> Plot:
    """Differences in units of the data's errors, which suit asymmetries and cross sections alike."""
    data = predictions[0].data
    rows, x = data.slices[number], data.sets[number].rows
    series = [guide(0), points("data", x, np.zeros(len(x)), np.ones(len(x)), BLACK)]
    for style, each in enumerate(predictions):
        centre, lower, upper = (
            ((end - data.values) / errors)[rows]
            for end in (each.band.centre, each.band.lower, each.band.upper)
        )
        offset = 0.8 * (style + 1) / (len(predictions) + 1)
        series.append(Series("points", each.name, x + offset, centre, lower, upper, style))
    panel = Panel("differences", series, "point, by its index in the file", "(theory - data) / error")
    caption = "Each theory with its 68% PDF errors, against the unshifted data with their total errors."
    return Plot(f"data-{number + 1}-differences", caption, [panel], heading=data.sets[number].name)


def _points(predictions: Sequence[SetPrediction], number: int, errors: Array) -> Table:
    data = predictions[0].data
    own, rows = data.sets[number], data.slices[number]
    columns = [
        list(map(str, own.rows)),
        *([f"{value:g}" for value in values] for values in own.kinematics.values()),
        list(map(plus_minus, own.values, errors[rows])),
    ]
    for each in predictions:
        centre, lower, upper = (end[rows] for end in (each.band.centre, each.band.lower, each.band.upper))
        with_errors = map(asymmetric, centre, centre - lower, upper - centre)
        columns.append(list(with_errors) if each.has_errors else [f"{value:.6g}" for value in centre])
    header = ("point", *own.kinematics, "data", *(each.name for each in predictions))
    return Table("Data with their total errors, and theory", header, list(zip(*columns, strict=True)))
