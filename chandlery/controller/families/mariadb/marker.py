"""Writes a row to MariaDB and reads it back, exactly as for MySQL."""

from chandlery.controller.families.mysql.marker import read, write

__all__ = ["read", "write"]
