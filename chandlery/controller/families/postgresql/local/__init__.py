"""PostgreSQL under Patroni, behind one nginx port, on the local plane."""
