from runtime.families.mariadb.server import MariaDb
from runtime.families.mysql import marker

SERVER = MariaDb()

__all__ = ["SERVER", "marker"]
