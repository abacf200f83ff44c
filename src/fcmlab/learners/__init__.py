"""The algorithms that learn a map, one to a file, and how a run of one is made."""
