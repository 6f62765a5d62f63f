"""The checks of a run that need its physics. `analysis.verdict` turns what they find into a verdict."""
