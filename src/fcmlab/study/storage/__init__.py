"""The run store and `results.nc`."""
