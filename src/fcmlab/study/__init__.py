"""A study: its file, its grid of runs, the cluster that computes them, and what they leave."""
