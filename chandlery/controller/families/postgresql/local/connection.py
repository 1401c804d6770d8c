"""Connects the controller to PostgreSQL, through the same ports and TLS as a tenant."""

import time
from typing import Any

import psycopg

from chandlery.controller.families.postgresql import maintenance_sql
from chandlery.controller.families.postgresql.blueprint import SUPERUSER
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.local.layout import HOST

Connection = psycopg.Connection[tuple[Any, ...]]

# These override whatever a tenant has set on their database.
_SESSION_SETTINGS = (
    "statement_timeout=15s",
    "lock_timeout=200ms",  # Whoever waits for a lock holds up those behind them.
    *maintenance_sql.SAFE_SESSION_SETTINGS,
)
_TOO_MANY_CLIENTS_MESSAGE, _SLOT_WAIT_SECONDS = "too many clients already", 3
_NO_LOGGING_SETTINGS = ("log_min_duration_statement=-1", "log_min_error_statement=panic")


def connect(layout: PostgresqlLayout, ordinal: int | None = None, **overrides: Any) -> Connection:
    """Connects to the endpoint, or to member `ordinal`, by default as the superuser."""
    settings: tuple[str, ...] = (
        _SESSION_SETTINGS if "user" in overrides else _SESSION_SETTINGS + _NO_LOGGING_SETTINGS
    )
    if int(layout.engine.configuration.engine_version.partition(".")[0]) >= 17:
        settings = (*settings, "transaction_timeout=0")
    defaults: dict[str, Any] = {
        "dbname": "postgres",
        "user": SUPERUSER,
        "password": get_password(layout.engine, SUPERUSER),
        "port": layout.member_port(ordinal) if ordinal else layout.endpoint_port,
    }
    # Even our reserved slots are held, for a moment, by tenants' logins that will be refused.
    deadline = time.monotonic() + _SLOT_WAIT_SECONDS
    while True:
        try:
            return _connect(layout, settings, defaults | overrides)
        except psycopg.OperationalError as error:
            if _TOO_MANY_CLIENTS_MESSAGE not in str(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.02)


def _connect(
    layout: PostgresqlLayout, settings: tuple[str, ...], login: dict[str, Any]
) -> Connection:
    return psycopg.connect(
        **login,
        host=HOST,
        sslmode="verify-full",
        sslrootcert=str(layout.config_folder / "ca.crt"),
        gssencmode="disable",
        application_name="chandlery",
        options=" ".join(f"-c {setting}" for setting in settings),
        connect_timeout=3,
        autocommit=True,
    )
