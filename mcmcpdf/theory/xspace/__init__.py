"""Functions of x on a grid, and their convolutions."""
