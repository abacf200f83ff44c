"""From a series or a table to the states of concepts."""
