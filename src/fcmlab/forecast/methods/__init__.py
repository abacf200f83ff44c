"""Forecasting methods that a study compares: maps, their rivals, and users' own."""
