"""Config, output keys, and the steps that the Snakemake rules call."""
