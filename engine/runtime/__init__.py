"""What every layer stands on: connections, the memory budget, Dask, errors and wording."""
