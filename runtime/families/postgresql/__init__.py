from runtime.families.postgresql.local.driver import LocalDriver
from runtime.families.postgresql.local.releases import DEFAULT_TOOLS, tools_for

__all__ = ["DEFAULT_TOOLS", "LocalDriver", "tools_for"]
