from runtime.families.mysql.marker import read, write

__all__ = ["read", "write"]
