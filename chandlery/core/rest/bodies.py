"""Parses JSON request bodies, and refuses values that the cluster would lose or misread."""

import json
import math
import re
from collections import Counter
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest
from ninja.parser import Parser

from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.core.rest.problems import HttpProblemError

MAX_BODY_BYTES = 64 * 1024
MAX_BODY_DEPTH = 16
_MEDIA_TYPES = ("application/json", "application/merge-patch+json")
_MAX_NUMBER = 2**63 - 1
# PostgreSQL stores no NUL, and half of a surrogate pair has no UTF-8.
_UNSTORABLE_CHARACTERS = re.compile("[\0\ud800-\udfff]")
_TOO_DEEP_MESSAGE = f"A body nests at most {MAX_BODY_DEPTH} deep."


class StrictJsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        if request.content_type not in _MEDIA_TYPES:
            message = "Send JSON, with the header Content-Type: application/json."
            raise HttpProblemError(
                HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "UnsupportedMediaType", message
            )
        try:
            # Given bytes, `loads` also reads UTF-16 and a byte order mark, as Windows saves them.
            document = json.loads(
                request.body, object_pairs_hook=_reject_duplicate_keys, parse_float=_parse_number
            )
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise _bad_request(f"The body is not JSON at {place}: {error.msg}.") from error
        except UnicodeDecodeError as error:
            raise _bad_request(f"The body is not UTF-8 at byte {error.start}.") from error
        except ValueError as error:
            raise _bad_request("The body has a number with too many digits.") from error
        except RecursionError as error:
            raise refusal(Reason.INVALID_INPUT, _TOO_DEEP_MESSAGE) from error
        _validate_value(document, ())
        return document


def check_storable_text(text: str, field: str = "") -> None:
    if match := _UNSTORABLE_CHARACTERS.search(text):
        raise refusal(Reason.INVALID_INPUT, f"Text cannot hold U+{ord(match[0]):04X}.", field)


def _bad_request(message: str) -> RefusedError:
    return HttpProblemError(HTTPStatus.BAD_REQUEST, Reason.INVALID_INPUT, message)


def _parse_number(text: str) -> int | float:
    """Parses a float, as an int if it is whole: in JSON Schema, 3.0 is an integer."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> Json:
    if len(merged := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise _bad_request(f"The key {json.dumps(key[:80])} is given twice.")
    return merged


def _validate_value(value: object, path: tuple[str, ...]) -> None:
    if isinstance(value, dict | list):
        if len(path) >= MAX_BODY_DEPTH:
            raise refusal(Reason.INVALID_INPUT, _TOO_DEEP_MESSAGE)
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            check_storable_text(str(key), ".".join(path))
            _validate_value(inner, (*path, str(key)[:80]))
    elif isinstance(value, str):
        check_storable_text(value, ".".join(path))
    elif isinstance(value, int | float) and (abs(value) > _MAX_NUMBER or math.isnan(value)):
        raise refusal(Reason.INVALID_INPUT, "This number is out of range.", ".".join(path))
