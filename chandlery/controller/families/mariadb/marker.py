from chandlery.controller.families.mysql.marker import read, write

__all__ = ["read", "write"]
