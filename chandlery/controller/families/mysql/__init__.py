from chandlery.controller.families.mysql.local.server import TOOLS, MySql

SERVER = MySql()

__all__ = ["SERVER", "TOOLS"]
