"""Maps whose concepts are the columns of a table."""
