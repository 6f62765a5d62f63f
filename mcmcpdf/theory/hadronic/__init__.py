"""Cross sections from PineAPPL grids."""
