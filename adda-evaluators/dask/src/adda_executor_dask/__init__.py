"""adda's evaluations on a Dask cluster, Slurm or PBS."""
