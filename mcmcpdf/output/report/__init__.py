"""The report: one HTML page, with each figure also as PDF and CSV."""
