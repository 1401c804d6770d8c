from chandlery.controller.families.postgresql.local.driver import PostgresqlLocalDriver
from chandlery.controller.families.postgresql.local.layout import update_member_scripts
from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS, tools_for

__all__ = ["DEFAULT_TOOLS", "PostgresqlLocalDriver", "tools_for", "update_member_scripts"]
