"""Thermalisation, autocorrelation and binning."""

import numpy as np

from mcmcpdf.analysis import Interval, gamma_method, scan_bins
from mcmcpdf.arrays import Array
from mcmcpdf.output.page.section import Section, Subject
from mcmcpdf.output.plot import BLACK, GREY, Panel, Plot, Series, band, guide, points
from mcmcpdf.store import StoredResult

TRACED_CHAINS = 4
HIGHLIGHTED = 3


def chains(subject: Subject) -> Section:
    stored = subject.result.stored
    plots = [_traces(stored)] if stored.chains else []
    if stored.chains and stored.estimates["chi2"].window:
        plots.append(_autocorrelation(subject.result.samples | {"chi2": stored.stat("chi2")}))
    return Section("Markov chains", plots)


def _traces(stored: StoredResult) -> Plot:
    chi2 = stored.stat("chi2", uncut=True)
    length = min(chi2.shape[1], max(2 * stored.cut, 30))
    draws = np.arange(0, length, max(1, length // 300))
    chosen = np.argsort(-chi2[:, 0])[np.unique(np.linspace(0, len(chi2) - 1, TRACED_CHAINS, dtype=int))]
    values = {name: stored.samples(name, uncut=True)[chosen][:, draws] for name in stored.names}
    values["chi2"] = chi2[chosen][:, draws] - min(stored.fit.chi2, chi2.min() - 0.1)
    panels = [
        Panel(
            name,
            [
                *(
                    Series("line", f"chain {chain}", draws, traces[row], style=row)
                    for row, chain in enumerate(chosen)
                ),
                Series("vertical", "cut", stored.cut, style=BLACK),
            ],
            "draw",
            r"$\Delta\chi^2$" if name == "chi2" else name,
            y_log=name == "chi2" and traces.max() > 200,
        )
        for name, traces in values.items()
    ]
    caption = (
        f"The first draws of {len(chosen)} of the {stored.chains} chains, from the worst start to the best. "
        f"The {stored.cut} draws before the thermalisation cut enter no estimate."
    )
    return Plot("traces", caption, panels, columns=3 if len(panels) <= 18 else 4, height=1.3)


def _autocorrelation(samples: dict[str, Array]) -> Plot:
    gammas = {name: gamma_method(values) for name, values in samples.items()}
    slowest = sorted(gammas, key=lambda name: -gammas[name].tau)[:HIGHLIGHTED]
    last = min(len(gammas["chi2"].rho) - 1, max(10, 2 * max(gammas[name].window for name in slowest)))
    lags = np.unique(np.geomspace(1, last, 50).round().astype(int))
    rho, tau, binned = [guide(0)], [guide(0.5)], [guide(1)]
    for name, gamma in gammas.items():
        if not gamma.window:
            continue
        style = slowest.index(name) if name in slowest else GREY
        rho.append(Series("line", name, lags, gamma.rho[lags], style=style, in_legend=name in slowest))
        times, errors = np.array([gamma.tau_at(window) for window in lags]).T
        scan = scan_bins(samples[name])
        if name in slowest:
            tau.append(band(name, lags, Interval(times, times - errors, times + errors), style))
            tau.append(Series("points", "chosen window", [gamma.window], [gamma.tau], style=BLACK))
            binned.append(
                points(
                    name, scan.bin_sizes, scan.errors / gamma.error, scan.error_errors / gamma.error, style
                )
            )
        else:
            tau.append(Series("line", name, lags, times, style=GREY, in_legend=False))
        binned.append(
            Series("line", name, scan.bin_sizes, scan.errors / gamma.error, style=style, in_legend=False)
        )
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
    return Plot("autocorrelation", caption, panels, columns=3, left=0.56)
