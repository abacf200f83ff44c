"""Experts' maps, tuned to settle within ranges."""
