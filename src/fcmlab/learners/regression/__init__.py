"""Learners that fit each target concept by regression."""
