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


def broken_rules(found: SumRules, imposed: Collection[str]) -> str:
    """Why the set must not be published, or nothing."""
    faults = []
    for rule, sums in found.sums.items():
        if rule in imposed and len(members := found.breaking(rule)):
            worst = sums[abs(sums - TOTALS[rule]).argmax()]
            faults.append(
                f"{len(members)} of its {len(sums)} members break the {_name(rule)} sum rule, "
                f"the worst with {worst:.3f} for {TOTALS[rule]:g}"
            )
    if not faults:
        return ""
    return (
        f"{' and '.join(faults)}. The rest lies below x = {found.x_min:.2g}, where the grid ends and no data "
        "reach. Give the small-x exponents higher lower bounds, or priors, and run again."
    )
