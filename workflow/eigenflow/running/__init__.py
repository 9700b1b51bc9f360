"""Whole runs: from settings to a plan, through Snakemake, to what the user is told."""
