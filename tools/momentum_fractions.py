"""Print the share of the proton's momentum that each flavour carries, with Monte Carlo errors, as CSV."""

import argparse

import numpy as np

import mcmcpdf

FLAVOURS = ["g", "u", "ubar", "d", "dbar", "s", "sbar", "c", "cbar", "b", "bbar", "t", "tbar"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", help="a finished run")
parser.add_argument("--q2", type=float, default=10, help="in GeV²")
options = parser.parse_args()

# ∫ x f dx, by Gauss–Legendre in ln x from x = 1e-7.
nodes, weights = np.polynomial.legendre.leggauss(60)
x = 1e-7 ** ((1 + nodes) / 2)
weights *= x * np.log(1e7) / 2

run = mcmcpdf.load(options.folder)
print("flavour,mean,mean_error,sd,sd_error")
for flavour in FLAVOURS:
    share = run.estimate(run.xf(flavour, x, options.q2) @ weights)
    if share.mean:
        print(f"{flavour},{share.mean:.6f},{share.mean_error:.2g},{share.sd:.6f},{share.sd_error:.2g}")
