"""A study's stages, and the two ways to run them: `fcmlab run` and the Snakemake workflow."""
