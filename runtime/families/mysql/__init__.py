from runtime.families.mysql.server import TOOLS, MySql

SERVER = MySql()

__all__ = ["SERVER", "TOOLS"]
