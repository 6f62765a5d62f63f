"""What goes into an exported LHAPDF set: its members, their tables, and their sum rules."""
