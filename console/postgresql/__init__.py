"""Django's PostgreSQL backend, made to keep the promises that the console takes from SQLite."""

from typing import Any

import environ


def database_at(url: str) -> dict[str, Any]:
    """An entry for `DATABASES`. The URL's query goes to libpq, as `sslmode` does."""
    given = environ.Env.db_url_config(url, engine=__name__)
    # Without these, a server that has vanished would be waited for for hours.
    patience = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
    return {
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
        **given,
        "OPTIONS": patience | given.get("OPTIONS", {}),
    }
