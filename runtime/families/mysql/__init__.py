from runtime.families.mysql import marker
from runtime.families.mysql.server import MySql

SERVER = MySql()

__all__ = ["SERVER", "marker"]
