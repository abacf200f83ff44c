"""`results.nc`: a study's results in memory and in their file."""

from fcmlab.study.storage.results.labelled import Results, results_digest
from fcmlab.study.storage.results.netcdf import FILE_NAME, open_results, write_results

__all__ = ["FILE_NAME", "Results", "open_results", "results_digest", "write_results"]
