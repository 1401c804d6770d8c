"""MariaDB on the Kubernetes data plane."""
