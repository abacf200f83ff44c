"""Swarm searches, in which many candidates move through the space of weights."""
