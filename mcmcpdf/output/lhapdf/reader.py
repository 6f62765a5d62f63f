"""The old place of `LhapdfSet`."""

from mcmcpdf.studies.published.pdf_set import LhapdfSet

__all__ = ["LhapdfSet"]
