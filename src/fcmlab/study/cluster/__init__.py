"""Where runs are computed: Dask workers, the jobs that hold them, and their sandboxes."""
