"""One module for each format of map file."""
