"""Predictions from PDFs that are given at every scale, such as the members of a published set."""

from mcmcpdf.theory.published.grid_bins import GridBins, grid_bins
from mcmcpdf.theory.published.members import MemberPredictions, predict_members
from mcmcpdf.theory.published.tabulated import Tabulated

__all__ = ["GridBins", "MemberPredictions", "Tabulated", "grid_bins", "predict_members"]
