"""Print a parton luminosity with its 68% band against the mass, as CSV in GeV and GeV⁻²."""

import argparse

import numpy as np

import mcmcpdf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", help="a finished run")
parser.add_argument("--channel", default="gg", choices=["gg", "qg", "qq", "qqbar"])
parser.add_argument("--sqrt-s", type=float, default=13600, help="in GeV")
options = parser.parse_args()

masses = np.geomspace(10, options.sqrt_s / 3, 20)
samples = mcmcpdf.load(options.folder).thinned(10_000)
band = mcmcpdf.interval(samples.luminosity(options.channel, masses, options.sqrt_s))
print("mass,median,lower,upper")
for row in zip(masses, band.centre, band.lower, band.upper, strict=True):
    print(",".join(f"{value:.6g}" for value in row))
