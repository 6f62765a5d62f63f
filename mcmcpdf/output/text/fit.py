"""What `fit` prints."""

from collections.abc import Sequence
from typing import Any

from mcmcpdf.fitting.minima import Fit
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.output.table import Table, paragraphs, plus_minus
from mcmcpdf.output.text.breakdown import breakdown_table, sets_json
from mcmcpdf.output.text.goodness import goodness_json, goodness_note
from mcmcpdf.output.text.minima import fit_notes, minima_tables
from mcmcpdf.output.text.pdfs import pdf_table, pdfs_json
from mcmcpdf.output.text.priors import reach_json, reach_notes
from mcmcpdf.output.text.variations import budget_json, budget_table, variation_table, variations_json
from mcmcpdf.studies.breakdown import chi2_by_set
from mcmcpdf.studies.goodness import goodness_of_fit
from mcmcpdf.studies.headline import has_coefficients, own_parameters
from mcmcpdf.studies.pdf_summary import pdfs_of_fit
from mcmcpdf.studies.variations.bands import budget_of_fit, of_fits
from mcmcpdf.studies.variations.fits import VariedFit

_ATYPICAL = (
    "A minimum in so many coefficients can lie far from the posterior's bulk: quote the bands of `run`."
)


def fit_text(posterior: Posterior, fit: Fit, varied: Sequence[VariedFit] = ()) -> str:
    """The parameters or the PDFs, each set's χ², any other minima, the variations, and the verdicts."""
    names, pdfs = posterior.names, pdfs_of_fit(posterior, fit)
    variations = of_fits(posterior.card, fit, varied)
    listed = own_parameters(posterior) if pdfs else names
    estimates = zip(names, fit.values, fit.errors, strict=True)
    rows = [(name, plus_minus(*pair)) for name, *pair in estimates if name in listed]
    notes = [
        *fit_notes(names, fit, posterior.data.points),
        *([_ATYPICAL] if has_coefficients(posterior) else []),
        *reach_notes(pdfs.reach if pdfs else None),
        goodness_note(goodness_of_fit(posterior, fit)),
    ]
    return paragraphs(
        Table("Minimum, with Hessian errors for Δχ² = 1", ("parameter", "MINUIT"), rows) if rows else "",
        pdf_table(pdfs, "Hessian errors for Δχ² = 1") if pdfs else "",
        breakdown_table(chi2_by_set(posterior, fit.values), "χ² at the minimum"),
        *minima_of(names, fit, listed),
        budget_table(budget_of_fit(posterior, fit, variations)) if variations else "",
        *variation_table(variations),
        "\n".join(notes),
    )


def minima_of(names: Sequence[str], fit: Fit, listed: Sequence[str]) -> list[Table]:
    """The table of the minima, with only the `listed` ones of the parameters."""
    hidden = set(names) - set(listed)
    return [
        table._replace(rows=[row for row in table.rows if row[0] not in hidden])
        for table in minima_tables(names, fit)
    ]


def fit_json(posterior: Posterior, fit: Fit, varied: Sequence[VariedFit] = ()) -> dict[str, Any]:
    """What `fit --json` prints."""
    pdfs, variations = pdfs_of_fit(posterior, fit), of_fits(posterior.card, fit, varied)
    return {
        "points": posterior.data.points,
        **minimum_json(posterior.names, fit),
        "pdfs": pdfs and pdfs_json(pdfs),
        "prior_reach": reach_json(pdfs.reach if pdfs else None),
        "sets": sets_json(chi2_by_set(posterior, fit.values)),
        "variations": variations_json(variations),
        "bands": budget_json(budget_of_fit(posterior, fit, variations)) if variations else {},
        "fit_quality": goodness_json(goodness_of_fit(posterior, fit)),
    }


def minimum_json(names: Sequence[str], fit: Fit) -> dict[str, Any]:
    """The fit's minimum and the others, for `fit` and for a run's summary."""
    estimates = zip(names, fit.values, fit.errors, strict=True)
    return {
        "chi2": fit.chi2,
        "valid": fit.valid,
        "runaway": [name for name, has in zip(names, fit.runaway, strict=True) if has],
        "parameters": {name: {"value": value, "error": error} for name, value, error in estimates},
        "other_minima": [
            {
                "chi2": other.chi2,
                "weight": other.weight,
                "values": dict(zip(names, other.values, strict=True)),
            }
            for other in fit.minima[1:]
        ],
    }
