"""Measurements and their errors, with one reader per format."""

from mcmcpdf.data.dataset import DataSet
from mcmcpdf.data.loading import load_data
from mcmcpdf.data.stack import Data

__all__ = ["Data", "DataSet", "load_data"]
