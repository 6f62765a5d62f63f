"""What `export` says about the sum rules of a set."""

from collections.abc import Collection

from mcmcpdf.card.input_pdfs import MOMENTUM
from mcmcpdf.output.table import Table
from mcmcpdf.studies.export.sum_rules import TOTALS, SumRules


def _name(rule: str) -> str:
    return rule if rule == MOMENTUM else f"{rule} - {rule}bar"


def sum_rule_table(found: SumRules) -> Table:
    """The central member's sums, and the range over all members."""
    rows = [
        (_name(rule), f"{TOTALS[rule]:g}", *(f"{each:z.4f}" for each in (sums[0], sums.min(), sums.max())))
        for rule, sums in found.sums.items()
    ]
    title = f"Sum rules, measured on the files for x ≥ {found.x_min:.2g}"
    return Table(title, ("sum", "proton", "member 0", "lowest", "highest"), rows)


def misses(found: SumRules, rules: Collection[str]) -> str:
    """In ASCII, how many members miss each of these rules' totals. Empty if none does."""
    parts = [
        f"{len(members)} of {len(sums)} members miss the {_name(rule)} sum rule, "
        f"the worst with {sums[abs(sums - TOTALS[rule]).argmax()]:.3f} for {TOTALS[rule]:g}"
        for rule, sums in found.sums.items()
        if rule in rules and len(members := found.missing(rule))
    ]
    rest = f"the rest lies below x = {found.x_min:.2g}, where the grid ends."
    return "; ".join([*parts, rest]) if parts else ""
