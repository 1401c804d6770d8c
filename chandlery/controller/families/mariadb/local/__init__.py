"""MariaDB on the local data plane."""
