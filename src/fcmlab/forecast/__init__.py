"""Forecasts in a series' own units, and what `fcmlab fit` writes."""
