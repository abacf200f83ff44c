"""Series and tables: the one reader, the built-in sets, and writing tables."""
