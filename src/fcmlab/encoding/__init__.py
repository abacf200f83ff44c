"""Turn a recorded series or table into the states of concepts, and split it for testing."""
