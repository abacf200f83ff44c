"""Reading and writing series and tables."""
