"""`Scores`, from which each kind of study draws its figures, and the figures that kinds share."""
