"""A card's variations and their errors, wherever they are shown."""

from collections.abc import Mapping
from typing import Any

from mcmcpdf.output.table import Table
from mcmcpdf.studies.variations.bands import Budget, Variation

_LISTED_SETTINGS = 3


def variation_table(variations: Mapping[str, Variation]) -> list[str | Table]:
    """Each variation's fit, and a sentence on each that jumped or failed."""
    rows = [
        (
            name,
            each.kind,
            ", ".join(each.settings[:_LISTED_SETTINGS]) + ", ..." * (len(each.settings) > _LISTED_SETTINGS),
            f"{each.chi2:.2f}",
            str(each.points),
            "NO" if each.fault else "yes",
        )
        for name, each in variations.items()
    ]
    notes = [
        f"The variation {name} stays out of the bands: {each.fault}."
        if each.fault
        else f"The variation {name}: {each.note}."
        for name, each in variations.items()
        if each.fault or each.note
    ]
    header = ("variation", "kind", "changes", "χ²", "points", "in the bands")
    return [Table("Variations of the central fit", header, rows), *notes] if rows else []


def budget_table(found: Budget) -> Table:
    """Each quantity's errors of each kind."""
    rows = [
        (
            name,
            f"{found.centre[at]:#.4g}",
            *(f"+{up[at]:.2g} -{down[at]:.2g}" for down, up in found.errors.values()),
        )
        for at, name in enumerate(found.names)
    ]
    title = "Errors of each kind, and their sum in quadrature; g(x,Q²) is x times the gluon, and so on"
    return Table(title, ("quantity", "centre", *found.errors), rows)


def variations_json(variations: Mapping[str, Variation]) -> dict[str, Any]:
    """The key `variations`."""
    return {
        name: {
            "kind": each.kind,
            "settings": each.settings,
            "chi2": each.chi2,
            "points": each.points,
            "in_bands": not each.fault,
            "message": each.fault or each.note or None,
        }
        for name, each in variations.items()
    }


def budget_json(found: Budget) -> dict[str, Any]:
    """The key `bands`."""
    return {
        name: {"centre": found.centre[at]}
        | {kind: {"down": down[at], "up": up[at]} for kind, (down, up) in found.errors.items()}
        for at, name in enumerate(found.names)
    }
