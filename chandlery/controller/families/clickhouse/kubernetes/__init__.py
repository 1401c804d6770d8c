"""ClickHouse on the Kubernetes data plane."""
