"""What there is to learn: `Problem`, the functions that build one, and the learners' objective."""
