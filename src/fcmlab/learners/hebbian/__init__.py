"""Hebbian rules, which change each weight from the activity of its source and its target."""
