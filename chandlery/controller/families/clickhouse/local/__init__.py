"""ClickHouse on the local data plane."""
