"""MySQL on the Kubernetes data plane."""
