"""Builds a Secret's data from a login's values, by applying the binding's transforms."""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.kinds.secret_transform import AddKey, SecretTransform
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import json_paths

MAX_SECRET_BYTES = 2**20
_SECRET_KEY = re.compile(r"(?!\.$|\.\.)[-._a-zA-Z0-9]{1,253}")
_KEY_RULE = "A key has only letters, digits, '-', '_' and '.', and does not begin with '..'."
_TOO_LARGE = "A Secret holds at most 1 MiB."

SourceSecrets = Mapping[str, Mapping[str, bytes]]
"""The Secrets that `addKeysFrom` may read, by name."""


def source_names(transforms: Sequence[SecretTransform]) -> set[str]:
    return {step.add_keys_from.secret_ref.name for step in transforms if step.add_keys_from}


def validate_transforms(transforms: Sequence[SecretTransform], project: str) -> None:
    """Refuses transforms that are invalid whatever the credentials are."""
    for index, transform in enumerate(transforms):
        with _attribute_errors_to(index, transform):
            if (add := transform.add_key) and add.json_path_expression:
                json_paths.parse_template(add.json_path_expression)
            source = transform.add_keys_from
            if source and source.secret_ref.namespace not in (None, project):
                raise _transform_error("The Secret must be in this project.")


def build_secret_data(
    credentials: Json, transforms: Sequence[SecretTransform], project: str, sources: SourceSecrets
) -> dict[str, bytes]:
    """Applies the transforms in order, and encodes the result. No error quotes a value."""
    validate_transforms(transforms, project)
    values = dict(credentials)
    for index, transform in enumerate(transforms):
        with _attribute_errors_to(index, transform):
            _apply(transform, values, sources)
    for key in values:
        if not _SECRET_KEY.fullmatch(key):
            message = f"A Secret cannot have the key {key[:80]!a}. {_KEY_RULE}"
            raise refusal(Reason.SECRET_INVALID, f"{message} Rename or remove it with a transform.")
    data = {key: _as_bytes(value) for key, value in values.items()}
    if sum(map(len, data.values())) > MAX_SECRET_BYTES:
        raise refusal(Reason.SECRET_INVALID, f"{_TOO_LARGE} Remove keys with a transform.")
    return data


def _apply(transform: SecretTransform, values: Json, sources: SourceSecrets) -> None:
    if rename := transform.rename_key:
        if rename.from_ not in values:
            raise _transform_error(f"There is no key {rename.from_}.")
        values[rename.to] = values.pop(rename.from_)
    elif add := transform.add_key:
        values[add.key] = _added_value(add, values)
    elif source := transform.add_keys_from:
        if (name := source.secret_ref.name) not in sources:
            raise _transform_error(
                f"The project has no Secret {name}, other than any that is delivered."
            )
        values.update({key: _decode_if_utf8(value) for key, value in sources[name].items()})
    elif remove := transform.remove_key:
        values.pop(remove.key, None)


def _added_value(add: AddKey, values: Json) -> str | bytes:
    if add.json_path_expression:
        return _decode_if_utf8(_render_template(add.json_path_expression, values))
    if add.string_value is not None:
        return add.string_value
    try:
        return _decode_if_utf8(base64.b64decode(add.value or "", validate=True))
    except ValueError as error:
        raise _transform_error(
            "The value is not base64. For plain text, use stringValue."
        ) from error


def _render_template(template: str, values: Json) -> bytes:
    # Binary values are not JSON, so no path leads to them.
    document = {key: value for key, value in values.items() if not isinstance(value, bytes)}
    filled = b""
    for piece in json_paths.parse_template(template):
        filled += _as_bytes(
            piece if isinstance(piece, str) else json_paths.find_single_value(piece, document)
        )
        if len(filled) > MAX_SECRET_BYTES:
            raise _transform_error(_TOO_LARGE)
    return filled


def _decode_if_utf8(value: bytes) -> str | bytes:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value


def _as_bytes(value: object) -> bytes:
    if isinstance(value, bytes):
        return value
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    # JSON can carry half of a surrogate pair, and UTF-8 cannot.
    return value.encode(errors="backslashreplace")


def _transform_error(message: str) -> RefusedError:
    return refusal(Reason.TRANSFORM_FAILED, message)


@contextmanager
def _attribute_errors_to(index: int, transform: SecretTransform) -> Iterator[None]:
    try:
        yield
    except RefusedError as refused:
        field = ".".join([f"secretTransforms[{index}]", *transform.to_json()])
        raise refusal(refused.reason, str(refused), field) from refused
