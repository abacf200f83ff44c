"""Searches that keep one candidate at a time."""
