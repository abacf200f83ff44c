"""Evolutionary searches, which make new candidates by combining members of a population."""
