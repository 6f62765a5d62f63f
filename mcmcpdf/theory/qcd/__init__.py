"""The coupling, and the evolution of PDFs."""
