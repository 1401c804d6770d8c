"""Parses text with JSONPaths in braces, as in `kubectl -o jsonpath`: `{.host}:{.port}`."""

import re

from jsonpath import JSONPath, JSONPathEnvironment, JSONPathError
from jsonpath.filter import InfixExpression
from jsonpath.segments import JSONPathChildSegment, JSONPathSegment
from jsonpath.selectors import Filter, IndexSelector, NameSelector

from chandlery.contract.errors import refusal
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason

_IN_BRACES = re.compile(r"\{([^{}]*)\}")
_RFC_9535 = JSONPathEnvironment(strict=True)
# `match` and `search` would run a tenant's regular expression in the controller.
_RFC_9535.function_extensions.clear()


def parse_template(template: str) -> list[str | JSONPath]:
    pieces = _IN_BRACES.split(template)
    if len(pieces) == 1 or any(brace in text for text in pieces[::2] for brace in "{}"):
        raise refusal(Reason.TRANSFORM_FAILED, "Put each path in braces, such as {.host}.")
    return [_compile(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def find_single_value(path: JSONPath, document: Json) -> object:
    values = path.findall(document)
    if len(values) != 1:
        message = f"{path} must lead to one value, and leads to {len(values) or 'none'}."
        raise refusal(Reason.TRANSFORM_FAILED, message)
    return values[0]


def _compile(source: str) -> JSONPath:
    try:
        path = _RFC_9535.compile("$" + source.strip().removeprefix("$"))
    except (JSONPathError, RecursionError, ValueError, OverflowError) as error:
        message = f"{{{source}}} is not a JSONPath. Write {{.a.b}}, {{.a[0]}} or {{['a.b']}}."
        raise refusal(Reason.TRANSFORM_FAILED, message) from error
    if not (isinstance(path, JSONPath) and all(map(is_linear_segment, path.segments))):
        message = f"{{{source}}} may use only names, indexes and filters with one == or !=."
        raise refusal(Reason.TRANSFORM_FAILED, message)
    return path


def is_linear_segment(segment: JSONPathSegment, *extra_selectors: type) -> bool:
    """Returns whether a path segment takes linear time.

    Descents, unions and nested filters multiply the work, so a short path could run for hours.
    """
    if not isinstance(segment, JSONPathChildSegment) or len(segment.selectors) != 1:
        return False
    selector = segment.selectors[0]
    if isinstance(selector, Filter):
        test = selector.expression.expression
        return isinstance(test, InfixExpression) and test.operator in ("==", "!=")
    return isinstance(selector, (NameSelector, IndexSelector, *extra_selectors))
