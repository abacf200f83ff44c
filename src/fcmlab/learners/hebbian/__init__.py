"""Rules that change each weight from the activity of its two concepts."""
