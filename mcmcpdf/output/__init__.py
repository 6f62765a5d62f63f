"""Tables, figures, the report and LHAPDF sets, all made from a stored result."""
