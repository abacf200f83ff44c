"""The `recovery` kind of study: learning a known random map back from its simulated states."""
