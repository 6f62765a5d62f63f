"""An HTML page of sections, with each figure also as PDF and CSV: for `report` and `compare`."""
