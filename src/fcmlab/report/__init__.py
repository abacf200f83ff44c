"""A study's figures and pages."""
