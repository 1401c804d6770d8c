"""Builds the settings of the connection to PostgreSQL."""

from typing import Any

import environ

# Without these, the console would wait for hours for a server that has vanished.
_CLIENT_OPTIONS = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000}


def database_settings(url: str) -> dict[str, Any]:
    """Returns an entry for `DATABASES`. The URL's query goes to libpq, as `sslmode` does."""
    given = environ.Env.db_url_config(url, engine="django.db.backends.postgresql")
    options = _CLIENT_OPTIONS | given.get("OPTIONS", {})
    return {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True, **given, "OPTIONS": options}
