"""Each module has `measure()`, which yields the rows of one table."""
