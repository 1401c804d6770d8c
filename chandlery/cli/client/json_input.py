"""Strict parsing of the JSON that users supply."""

import json
from collections import Counter
from typing import Any

from chandlery.cli.client.errors import CliError, ExitCode

Json = dict[str, Any]


def parse_json(content: bytes | str) -> Any:
    """Parses JSON. Raises ValueError, also for a duplicate key, NaN or infinity."""
    try:
        # Given bytes, it also reads UTF-16 and a byte order mark, as Windows saves them.
        value = json.loads(content, object_pairs_hook=_reject_duplicate_keys)
        json.dumps(value, allow_nan=False)
    except RecursionError as error:
        raise ValueError("it nests too deeply") from error
    return value


def parse_json_object(content: bytes, source: str) -> Json:
    if not content.strip():
        raise CliError(ExitCode.USAGE, f"{source} is empty.")
    try:
        document = parse_json(content)
    except ValueError as error:
        raise CliError(ExitCode.USAGE, f"{source} is not JSON: {error}.") from error
    if not isinstance(document, dict):
        raise CliError(ExitCode.USAGE, f"{source} must hold a JSON object, in braces.")
    return document


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> Json:
    if duplicates := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise ValueError(f"the key “{duplicates[0]}” is given twice")
    return dict(pairs)
