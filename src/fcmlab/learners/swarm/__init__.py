"""Searches that move a swarm."""
