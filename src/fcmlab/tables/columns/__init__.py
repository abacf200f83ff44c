"""From a sheet's cells to numbers and times, in order."""
