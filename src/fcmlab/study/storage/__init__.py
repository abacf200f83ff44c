"""Where runs are kept: the store of finished runs, `results.nc`, and the manifest beside it."""
