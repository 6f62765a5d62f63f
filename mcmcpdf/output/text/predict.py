"""What `predict` prints for data."""

from collections.abc import Sequence
from typing import Any

from mcmcpdf.output.table import Table, paragraphs
from mcmcpdf.output.text.breakdown import sets_json
from mcmcpdf.studies.breakdown import Breakdown
from mcmcpdf.studies.published.prediction import SetPrediction


def chi2_columns(title: str, columns: Sequence[tuple[str, Breakdown]]) -> Table:
    """A column for each labelled χ². Each data set counts on its own, and the total with all correlations."""
    first = columns[0][1]
    rows = [
        (each.name, str(each.points), *(f"{found.sets[at].chi2:z.2f}" for _, found in columns))
        for at, each in enumerate(first.sets)
    ]
    rows += [
        ("total", str(first.points), *(f"{found.total:z.2f}" for _, found in columns)),
        ("per point", "", *(f"{found.total / found.points:z.2f}" for _, found in columns)),
    ]
    return Table(title, ("data set", "points", *(label for label, _ in columns)), rows)


def sets_table(predictions: Sequence[SetPrediction]) -> Table:
    """The χ² of each published set, and after it that with its PDF errors."""
    columns = []
    for each in predictions:
        columns.append((each.name, each.chi2))
        if each.has_errors:
            columns.append(("with PDF errors", each.chi2_with_pdf_errors))
    return chi2_columns("χ² with nothing fitted", columns)


def sets_text(predictions: Sequence[SetPrediction]) -> str:
    """The table and the sets' notes."""
    return paragraphs(sets_table(predictions), *(note for each in predictions for note in each.notes))


def prediction_json(chi2: Breakdown, predictions: Any) -> dict[str, Any]:
    """The keys that every kind of card has."""
    return {"points": chi2.points, "chi2": chi2.total, "predictions": predictions, "sets": sets_json(chi2)}


def published_json(predictions: Sequence[SetPrediction]) -> dict[str, Any]:
    """The first set's keys and, if there are several, those of each under `pdf_sets`."""
    found = [_one_set(each) for each in predictions]
    return found[0] | ({"pdf_sets": found} if len(found) > 1 else {})


def _one_set(prediction: SetPrediction) -> dict[str, Any]:
    keys: dict[str, Any] = prediction_json(prediction.chi2, prediction.central) | {"pdfs": prediction.name}
    if prediction.has_errors:
        band, widened = prediction.band, prediction.chi2_with_pdf_errors
        for entry, each in zip(keys["sets"], widened.sets, strict=True):
            entry["chi2_with_pdf_errors"] = each.chi2
        keys |= {
            "errors": (band.upper - band.lower) / 2,
            "errors_down": band.centre - band.lower,
            "errors_up": band.upper - band.centre,
            "chi2_with_pdf_errors": widened.total,
        }
    return keys | {"notes": prediction.notes}
