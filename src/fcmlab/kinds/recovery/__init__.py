"""Maps learned from the records of a known random map."""
