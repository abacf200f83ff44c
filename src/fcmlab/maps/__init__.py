"""`FuzzyMap`: its simulation, measures, pictures and files."""
