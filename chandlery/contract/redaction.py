"""Our kinds hold no secret by design, but a tenant can type one into a free-form field."""

import re
from typing import Any

REDACTED = "(redacted)"
_SECRET_KEY = re.compile(
    r"pass(word|wd|phrase)|secret(?!name|uid|ref)|token|(api|access|private).?key", re.I
)
# The second branch passes over a word with no @, which would be read again from each :// in it.
_PASSWORD_IN_URL = re.compile(r"(://[^\s:/@]*:)(?:(\S+@)|\S*)")


def redact(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: REDACTED if _SECRET_KEY.search(key) else redact(each)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [redact(each) for each in value]
    return _PASSWORD_IN_URL.sub(_mask_url_password, value) if isinstance(value, str) else value


def redact_spec(value: Any) -> Any:
    """Only in its free-form parts. Elsewhere a key such as `passwordRef` holds no secret."""
    if isinstance(value, dict):
        return {key: _redact_spec_field(key, each) for key, each in value.items()}
    return list(map(redact_spec, value)) if isinstance(value, list) else redact(value)


def _redact_spec_field(key: str, value: Any) -> Any:
    if key == "addKey" and isinstance(value, dict):
        value = value | dict.fromkeys(value.keys() & {"stringValue", "value"}, REDACTED)
    return redact(value) if key == "parameters" else redact_spec(value)


def _mask_url_password(found: re.Match[str]) -> str:
    return f"{found[1]}{REDACTED}@" if found[2] else found[0]
