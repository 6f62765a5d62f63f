"""Sequential Monte Carlo, for the evidence."""
