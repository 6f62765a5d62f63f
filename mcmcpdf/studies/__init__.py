"""What follows from a fit or a finished run, as numbers."""
