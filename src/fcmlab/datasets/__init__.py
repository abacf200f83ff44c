"""The built-in data sets, and the entries by which a study names its data."""
