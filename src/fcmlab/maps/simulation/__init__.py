"""Iterating a map: where it settles, and how that depends on its weights."""
