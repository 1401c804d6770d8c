from chandlery.controller.families.postgresql.local.driver import LocalDriver
from chandlery.controller.families.postgresql.local.layout import renew_member_scripts
from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS, tools_for

__all__ = ["DEFAULT_TOOLS", "LocalDriver", "renew_member_scripts", "tools_for"]
