"""Maps whose concepts are fuzzy clusters of one series."""
