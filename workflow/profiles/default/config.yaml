# Snakemake reads this unasked. Each stage takes a lock that ends with its process, and writes whole
# files or none, so that the same command resumes even after `kill -9`.
nolock: true
rerun-incomplete: true
