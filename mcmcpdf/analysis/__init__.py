"""Statistics of Markov chains: arrays (chain, draw) in, numbers out."""

from mcmcpdf.analysis.autocorrelation import GammaMethod, gamma_method
from mcmcpdf.analysis.diagnostics import Diagnostics, diagnose
from mcmcpdf.analysis.estimates import Estimate, estimate
from mcmcpdf.analysis.intervals import ONE_SIGMA, Interval, IntervalKind, interval, most_probable
from mcmcpdf.analysis.jackknife import BinScan, jackknife_error, scan_bins
from mcmcpdf.analysis.thermalisation import Thermalisation, nearest_mode, thermalisation_cut
from mcmcpdf.analysis.verdict import (
    Flaw,
    Verdict,
    enough_replicas,
    judge,
    judge_networks,
    listing,
    quick_check,
)

__all__ = [
    "ONE_SIGMA",
    "BinScan",
    "Diagnostics",
    "Estimate",
    "Flaw",
    "GammaMethod",
    "Interval",
    "IntervalKind",
    "Thermalisation",
    "Verdict",
    "diagnose",
    "enough_replicas",
    "estimate",
    "gamma_method",
    "interval",
    "jackknife_error",
    "judge",
    "judge_networks",
    "listing",
    "most_probable",
    "nearest_mode",
    "quick_check",
    "scan_bins",
    "thermalisation_cut",
]
