"""MySQL and MariaDB on the local plane, as real servers without a controller."""
