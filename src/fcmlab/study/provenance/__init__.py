"""What a study was made from."""
