"""What a kind draws its figures from, and the figures that several kinds share."""
