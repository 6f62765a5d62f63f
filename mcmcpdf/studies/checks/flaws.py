"""Flaws that the fit and the numerical shortcuts reveal."""

from mcmcpdf.analysis.verdict import Flaw, listing
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.fitting.refinement import BASIS_ERROR_LIMIT
from mcmcpdf.model.posterior import Posterior


def runaway(posterior: Posterior, fit: Fit) -> Flaw | None:
    """A flat valley with weight, found by the search for minima or by warm-up."""
    if not (names := tuple(name for name, far in zip(posterior.names, fit.runaway, strict=True) if far)):
        return None
    return Flaw(
        names,
        f"The posterior is improper in {listing(names)}: χ² has a flat valley far from the fit, "
        "with too much weight to ignore. No length of run will do: give them bounds or a prior.",
    )


def inexact_shortcuts(basis_error: float) -> Flaw | None:
    """`basis_error` is how much χ² changes on posterior draws when the shortcuts are undone."""
    if basis_error <= BASIS_ERROR_LIMIT:
        return None
    return Flaw(
        ("chi2",),
        f"The numerical shortcuts change χ² by up to {basis_error:.2g} on posterior draws (limit "
        f"{BASIS_ERROR_LIMIT}), although the compact basis was checked after warm-up. Bound a parameter "
        "that wandered far, narrow the bounds of a free α_s or mass, or smooth a term's Python factor.",
    )
