"""Searches that breed a population."""
