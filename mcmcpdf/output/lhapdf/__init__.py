"""Writing sets in the LHAPDF6 format (Buckley et al., arXiv:1412.7420)."""
