"""PostgreSQL on the Kubernetes data plane."""
