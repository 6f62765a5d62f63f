"""Draw the 68% and 95% bands of the valence quarks, the gluon and the sea in one panel."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import mcmcpdf

# Label, colour, the x of the label, the flavour and its factor.
CURVES = [
    ("$xu_v$", "#0072B2", 0.2, "uv", 1),
    ("$xd_v$", "#CC79A7", 0.14, "dv", 1),
    (r"$xg \times 0.05$", "#D55E00", 4e-4, "g", 0.05),
    (r"$x\bar{u} \times 0.5$", "#009E73", 4e-4, "ubar", 0.5),
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", help="a finished run")
parser.add_argument("picture", type=Path, help="the file to write: .pdf, .svg or .png")
parser.add_argument("--q2", type=float, default=10, help="in GeV²")
options = parser.parse_args()
if options.picture.exists():
    parser.error(f"{options.picture} exists")

run, x = mcmcpdf.load(options.folder).thinned(20_000), np.geomspace(1e-4, 1, 120)
figure = Figure((6.4, 3.8), layout="constrained")
axes = figure.subplots()
for label, colour, label_x, flavour, factor in CURVES:
    samples = factor * run.xf(flavour, x, options.q2)
    for level, opacity in ((0.68, 0.8), (0.95, 0.3)):
        band = mcmcpdf.interval(samples, level=level)
        axes.fill_between(x, band.lower, band.upper, color=colour, alpha=opacity, linewidth=0.3)
    corner = (label_x, np.interp(label_x, x, band.upper))
    axes.annotate(label, corner, xytext=(-4, 5), textcoords="offset points", fontsize=12)
axes.set(xscale="log", xlim=(x[0], 1), ylim=(0, None), xlabel="$x$", ylabel="$xf$")
axes.set_title(f"68% and 95% of the samples at $Q^2$ = {options.q2:g} GeV$^2$", fontsize=11)
figure.savefig(options.picture, dpi=150)
