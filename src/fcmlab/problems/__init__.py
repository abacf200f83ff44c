"""What there is to learn, and the kinds of study that build it."""
