"""Structured logging for deployed processes: one JSON object per line."""

import logging
from typing import Any

import structlog
from structlog.typing import EventDict

# The secret parts of setup, invitation and password reset links.
_SECRET_URL_PARAMETERS = {"token", "key"}


def _add_request_context(logger: object, method: str, event: EventDict) -> EventDict:
    """Adds the request's ID, and redacts the secrets in its path.

    Django logs a failed request, by its path, after the middleware has finished.
    """
    request = getattr(event["_record"], "request", None)
    if request_id := getattr(request, "id", None):
        event.setdefault("request_id", request_id)
    parts = getattr(getattr(request, "resolver_match", None), "kwargs", {})
    for name in _SECRET_URL_PARAMETERS & parts.keys():
        event["event"] = event["event"].replace(parts[name], f"<{name}>")
    return event


def _add_fields(logger: object, method: str, event: EventDict) -> EventDict:
    """Adds `extra={"fields": …}` and no other extras: Celery's hold a task's arguments."""
    return {**event, **getattr(event["_record"], "fields", {})}


def build_formatter() -> logging.Formatter:
    return structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[
            structlog.processors.TimeStamper("iso", key="time"),
            structlog.stdlib.add_log_level,
            structlog.stdlib.add_logger_name,
            structlog.contextvars.merge_contextvars,
            _add_request_context,
            _add_fields,
        ],
        processors=[
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            structlog.processors.format_exc_info,
            structlog.processors.EventRenamer("message"),
            structlog.processors.JSONRenderer(),
        ],
    )


def logging_config() -> dict[str, Any]:
    """Returns the settings for `dictConfig`. Libraries log only warnings and errors."""
    ours = ("approvals", "catalog", "chandlery", "console", "services", "gunicorn.error")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": build_formatter}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            **{name: {"level": "INFO", "propagate": True} for name in ours},
            # Its lines hold whole paths, and some of those hold a token.
            "gunicorn.access": {"level": "WARNING"},
            # A refused request has its line from `console.access_log`.
            "django.request": {"level": "ERROR"},
        },
    }
