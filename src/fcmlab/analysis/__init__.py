"""Ranks, tests, effect sizes and verdicts, from a study's results alone."""
