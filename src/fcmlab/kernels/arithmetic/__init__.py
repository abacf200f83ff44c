"""Linear algebra, elementary functions and random numbers with the same bits on every CPU."""
