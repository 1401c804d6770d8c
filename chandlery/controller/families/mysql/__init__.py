from chandlery.controller.families.mysql.local.server import TOOLS, MySqlServer

SERVER = MySqlServer()

__all__ = ["SERVER", "TOOLS"]
