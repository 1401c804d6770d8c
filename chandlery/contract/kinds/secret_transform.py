"""The transforms of a binding's Secret, in the syntax of Kubernetes Service Catalog."""

from typing import Annotated

from pydantic import Field

from chandlery.contract.meta import Model, cel_rules
from chandlery.contract.names import DNS_SUBDOMAIN, MAX_NAME_LENGTH

MAX_TRANSFORMS = 32
MAX_EXPRESSION_LENGTH = 512
MAX_VALUE_LENGTH = 16384

KeyName = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]


class RenameKey(Model):
    from_: KeyName
    """The key to rename. It must exist after the preceding transforms."""
    to: KeyName
    """The key's new name. An existing key of that name is replaced."""


class AddKey(Model):
    model_config = cel_rules(
        (
            "has(self.jsonPathExpression) || has(self.stringValue) || has(self.value)",
            "addKey needs jsonPathExpression, stringValue or value",
        )
    )

    key: KeyName
    """The key to add, or to replace."""
    json_path_expression: str | None = Field(None, min_length=1, max_length=MAX_EXPRESSION_LENGTH)
    """The value, as text with JSONPaths in braces, such as `{.host}:{.port}`. It takes precedence
    over `stringValue` and `value`."""
    string_value: str | None = Field(None, max_length=MAX_VALUE_LENGTH)
    """The value, as plain text, visible to anyone who can read the binding. It takes precedence
    over `value`."""
    value: str | None = Field(None, max_length=MAX_VALUE_LENGTH)
    """The value, as base64-encoded bytes."""


class SourceSecret(Model):
    name: str = Field(max_length=MAX_NAME_LENGTH, pattern=DNS_SUBDOMAIN)
    """The Secret's name."""
    namespace: str | None = Field(None, max_length=MAX_NAME_LENGTH)
    """The Secret's namespace. It must be the project's, which is the default."""


class AddKeysFrom(Model):
    secret_ref: SourceSecret
    """A Secret of your own in this project. Its keys replace those of the same name."""


class RemoveKey(Model):
    key: KeyName
    """The key to remove. A missing key is not an error."""


class SecretTransform(Model):
    model_config = cel_rules(
        (
            "[has(self.renameKey), has(self.addKey), has(self.addKeysFrom), has(self.removeKey)]"
            ".exists_one(given, given)",
            "a transform is exactly one of renameKey, addKey, addKeysFrom and removeKey",
        )
    )

    rename_key: RenameKey | None = None
    """Renames a key."""
    add_key: AddKey | None = None
    """Adds one key."""
    add_keys_from: AddKeysFrom | None = None
    """Adds every key of another Secret."""
    remove_key: RemoveKey | None = None
    """Removes a key."""
