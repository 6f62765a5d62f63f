"""The operator from input PDFs to predictions, and its parts."""
