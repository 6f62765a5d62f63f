"""Studies that start from a published LHAPDF set: predictions, profiling and reweighting."""
