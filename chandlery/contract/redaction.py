"""Redacts the secrets that a tenant may have typed into a free-form field."""

import re
from typing import Any

REDACTED = "(redacted)"
_SECRET_KEY = re.compile(
    r"pass(word|wd|phrase)|secret(?!name|uid|ref)|token|(api|access|private).?key", re.I
)
# The second branch skips a word with no @, which would be scanned again from each :// in it.
_PASSWORD_IN_URL = re.compile(r"(://[^\s:/@]*:)(?:(\S+@)|\S*)")


def redact(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: REDACTED if _SECRET_KEY.search(key) else redact(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [redact(item) for item in value]
    return _PASSWORD_IN_URL.sub(_mask_url_password, value) if isinstance(value, str) else value


def redact_spec(value: Any) -> Any:
    """Redacts only a spec's free-form parts. Elsewhere a key like `passwordRef` is no secret."""
    if isinstance(value, dict):
        return {key: _redact_spec_field(key, item) for key, item in value.items()}
    return list(map(redact_spec, value)) if isinstance(value, list) else redact(value)


def _redact_spec_field(key: str, value: Any) -> Any:
    if key == "addKey" and isinstance(value, dict):
        value = value | dict.fromkeys(value.keys() & {"stringValue", "value"}, REDACTED)
    return redact(value) if key == "parameters" else redact_spec(value)


def _mask_url_password(match: re.Match[str]) -> str:
    return f"{match[1]}{REDACTED}@" if match[2] else match[0]
