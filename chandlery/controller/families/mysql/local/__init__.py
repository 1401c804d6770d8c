"""MySQL on the local data plane."""
