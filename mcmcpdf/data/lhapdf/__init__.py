"""Sets in the LHAPDF6 format (Buckley et al., arXiv:1412.7420), read as LHAPDF 6.5 reads them."""
