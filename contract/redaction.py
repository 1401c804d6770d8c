"""Our kinds hold no secret by design, but a tenant can type one into a free-form field."""

import re
from typing import Any

REDACTED = "(redacted)"
_SECRET_KEY = re.compile(
    r"pass(word|wd|phrase)|secret(?!name|uid|ref)|token|(api|access|private).?key", re.I
)
_PASSWORD_IN_URL = re.compile(r"(://[^\s:/@]*:)\S+@")


def redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: REDACTED if _SECRET_KEY.search(key) else redacted(each)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [redacted(each) for each in value]
    return _PASSWORD_IN_URL.sub(rf"\1{REDACTED}@", value) if isinstance(value, str) else value
