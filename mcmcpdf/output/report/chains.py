"""What was computed, and how the chains thermalise and decorrelate."""

import numpy as np

from mcmcpdf.output.page.section import Item
from mcmcpdf.output.plot import BLACK, GREY, Panel, Plot, Series, band, bulk_limits, guide, histogram, points
from mcmcpdf.output.report.subject import Subject
from mcmcpdf.output.table import plus_minus
from mcmcpdf.output.text.summary import mixing_tables, run_notes
from mcmcpdf.studies import mixing
from mcmcpdf.studies.distributions import chi2_density, chi2_excess

HIGHLIGHTED = 3
MOST_TRACED = 27


def checks(subject: Subject) -> list[Item]:
    """The summary's notes and its table of mixing."""
    stored = subject.result.stored
    return [" ".join(run_notes(stored)), *mixing_tables(stored, in_full=True)]


def traces(subject: Subject) -> list[Item]:
    """The first draws of a few chains."""
    stored, quantities = subject.result.stored, subject.headline
    if not stored.chains:
        return []
    spaced = quantities.names[:: max(1, -(-len(quantities) // MOST_TRACED))]
    found = mixing.traces(subject.result, quantities.select(spaced))
    panels = [
        Panel(
            name,
            [
                *(
                    Series("line", f"chain {chain}", found.draws, values[row], style=row)
                    for row, chain in enumerate(found.chains)
                ),
                Series("vertical", "cut", stored.cut, style=BLACK),
            ],
            "draw",
            r"$\Delta\chi^2$" if name == "chi2" else name,
            y_log=name == "chi2" and values.max() > 200,
        )
        for name, values in (found.values | {"chi2": found.chi2}).items()
    ]
    caption = (
        f"The first draws of {len(found.chains)} of the {stored.chains} chains, from the worst start to the "
        f"best. The {stored.cut} draws before the thermalisation cut enter no estimate."
    )
    return [Plot("traces", caption, panels, columns=3 if len(panels) <= 18 else 4, height=1.3)]


def autocorrelation(subject: Subject) -> list[Item]:
    """The autocorrelation, its sum, and the jackknife against the Γ-method."""
    found = mixing.decorrelations(subject.result, subject.headline) if subject.result.stored.chains else []
    if not found:
        return []
    rho, tau, binned = [guide(0)], [guide(0.5)], [guide(1)]
    for rank, each in enumerate(found):
        name, style = each.name, rank if rank < HIGHLIGHTED else GREY
        rho.append(Series("line", name, each.lags, each.rho, style=style, in_legend=style != GREY))
        if style == GREY:
            tau.append(
                Series("line", name, each.lags, each.tau_by_window.centre, style=GREY, in_legend=False)
            )
        else:
            tau.append(band(name, each.lags, each.tau_by_window, style))
            tau.append(Series("points", "chosen window", [each.window], [each.tau], style=BLACK))
            binned.append(points(name, each.bin_sizes, each.error_ratios, each.ratio_errors, style))
        binned.append(Series("line", name, each.bin_sizes, each.error_ratios, style=style, in_legend=False))
    panels = [
        Panel("autocorrelation", rho, "lag $t$ [draws]", r"$\rho(t)$", x_log=True),
        Panel("tau", tau, "window $W$ [draws]", r"$\tau(W)$ [draws]"),
        Panel("jackknife", binned, "bin size [draws]", "jackknife / Γ-method error", x_log=True),
    ]
    caption = (
        "The autocorrelation; its sum τ up to a window; and the jackknife error of the mean against the bin "
        "size, over the Γ-method's. The three slowest quantities are in colour and the others grey. "
        "Errors can be trusted where τ has levelled off and the ratio has reached 1."
    )
    return [Plot("autocorrelation", caption, panels, columns=3, left=0.56)]


def chi2(subject: Subject) -> list[Item]:
    """The distribution of χ² above its minimum."""
    if not subject.result.stored.chains:
        return []
    found = chi2_excess(subject.result)
    limits = (0.0, bulk_limits(found.values)[1])
    grid = np.linspace(*limits, 150)[1:]
    law = f"χ² law with {plus_minus(found.mean, found.mean_error)} degrees of freedom"
    series = [
        histogram("posterior", found.values, limits),
        Series("line", law, grid, chi2_density(grid, found.mean), style=BLACK),
    ]
    prior = r" - 2\,\ln\,\mathrm{prior}" if found.has_prior else ""
    label = rf"$\chi^2{prior}$ above its minimum of {found.minimum:.2f}"
    caption = (
        "The distribution of χ², with the χ² law fitted to its mean. A Gaussian posterior "
        f"would have one degree of freedom for each of the {len(subject.result.names)} parameters."
    )
    return [Plot("chi2", caption, [Panel("chi2", series, label, "probability density", x_range=limits)])]
