"""Configures each new connection to PostgreSQL."""

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

# With these, the server releases the locks of a pod whose node has died. They are statements, since
# PgBouncer refuses the same settings as startup options.
_SESSION_SETTINGS = """
SET lock_timeout = '20s'; SET tcp_user_timeout = '20s';
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 3
"""


def _set_timeouts(connection: BaseDatabaseWrapper, **_: object) -> None:
    if connection.vendor == "postgresql":
        with connection.wrap_database_errors:
            connection.connection.execute(_SESSION_SETTINGS)


class ConsoleConfig(AppConfig):
    name = "console"

    def ready(self) -> None:
        connection_created.connect(_set_timeouts)
