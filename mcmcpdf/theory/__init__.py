"""Coupling, evolution and observables, folded into an operator on the input PDFs."""

from mcmcpdf.theory.build import build_operator, direct_operator
from mcmcpdf.theory.operator.operator import Operator
from mcmcpdf.theory.pdfs import alpha_s, evolve, input_nodes, pdf_operator, theory_parameters, thresholds

__all__ = [
    "Operator",
    "alpha_s",
    "build_operator",
    "direct_operator",
    "evolve",
    "input_nodes",
    "pdf_operator",
    "theory_parameters",
    "thresholds",
]
