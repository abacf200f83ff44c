"""A study's report: its figures, its HTML page and README, and LaTeX for a paper."""
