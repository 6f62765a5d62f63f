"""Parametrisations: from parameters to the input PDFs."""
