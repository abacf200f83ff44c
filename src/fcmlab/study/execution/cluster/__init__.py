"""Computing runs with Dask."""
