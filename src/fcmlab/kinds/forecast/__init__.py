"""Forecasts of series from rolling origins, by maps and by their rivals."""
