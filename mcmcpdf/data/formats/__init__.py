"""One reader for each format of measurement."""
