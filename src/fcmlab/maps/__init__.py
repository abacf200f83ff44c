"""Fuzzy cognitive maps: the class `FuzzyMap`, and its simulation, measures, pictures and files."""
