"""What all Kubernetes objects share: identity, metadata and conditions."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from chandlery.contract.names import GROUP, VERSION

Json = dict[str, Any]

Quantity = Annotated[str | int, WithJsonSchema({"x-kubernetes-int-or-string": True})]
FreeForm = Annotated[
    Json, WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})
]
# Annotates a field that can be neither changed, added nor dropped once its object exists.
IMMUTABLE = Field(json_schema_extra={"x-immutable": True})

_ACRONYMS = {"uid", "cpu", "id"}


def _api_name(field: str) -> str:
    first, *rest = field.rstrip("_").split("_")
    return first + "".join(word.upper() if word in _ACRONYMS else word.title() for word in rest)


def utc_now() -> datetime:
    """Returns the current time in whole seconds, like every Kubernetes timestamp."""
    return datetime.now(UTC).replace(microsecond=0)


def get_path(document: Json, path: str) -> Any:
    """Returns the value at a dotted path, or None."""
    value: Any = document
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def set_path(document: Json, path: str, value: object) -> None:
    """Sets the value at a dotted path. A value of None removes the key."""
    *parents, key = path.split(".")
    for parent in parents:
        document = document.setdefault(parent, {})
    if value is None:
        document.pop(key, None)
    else:
        document[key] = value


def cel_rules(*rules: tuple[str, str]) -> ConfigDict:
    """Returns model configuration that adds CEL (rule, message) validations to the CRD."""
    validations: list[Any] = [{"rule": rule, "message": message} for rule, message in rules]
    return ConfigDict(json_schema_extra={"x-kubernetes-validations": validations})


class Model(BaseModel):
    """The base model. Its attribute docstrings become the descriptions in `kubectl explain`."""

    model_config = ConfigDict(
        alias_generator=_api_name,
        populate_by_name=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def to_json(self) -> Json:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


@dataclass(frozen=True)
class ApiType:
    api_version: str
    kind: str
    plural: str
    namespaced: bool = True

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]


@dataclass(frozen=True)
class PrinterColumn:
    """A column of `kubectl get`; `wide` ones need `-o wide`."""

    name: str
    path: str
    type: str = "string"
    wide: bool = False


def build_api_type(
    kind: str, plural: str, *, namespaced: bool = True, group: str = GROUP
) -> ApiType:
    return ApiType(f"{group}/{VERSION}", kind, plural, namespaced)


def condition_column(name: str, condition: str, field: str = "status") -> PrinterColumn:
    return PrinterColumn(name, f'.status.conditions[?(@.type=="{condition}")].{field}')


class NameRef(Model):
    name: str = Field(min_length=1, max_length=253)
    """The object's `metadata.name`."""


class Metadata(Model):
    name: str
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    finalizers: list[str] = []


class Condition(Model):
    type: str
    """The condition's type, such as `Ready`."""
    status: Literal["True", "False", "Unknown"]
    """Whether the condition holds."""
    reason: str
    """A machine-readable code for the condition's status."""
    message: str = ""
    """A human-readable explanation of the condition's status."""
    observed_generation: int = 0
    """The `metadata.generation` that the condition is based on."""
    last_transition_time: datetime | None = None
    """When `status` last changed."""


class ConditionedStatus(Model):
    conditions: list[Condition] = []
    """The latest observations of the object's state, one for each condition type."""

    def condition(self, type_: str) -> Condition | None:
        return next((entry for entry in self.conditions if entry.type == type_), None)

    def is_true(self, type_: str) -> bool:
        condition = self.condition(type_)
        return condition is not None and condition.status == "True"

    def remove_condition(self, type_: str) -> None:
        self.conditions = [entry for entry in self.conditions if entry.type != type_]

    def set_condition(
        self, type_: str, holds: bool, reason: str, message: str, generation: int
    ) -> None:
        before = self.condition(type_)
        after = Condition(
            type=type_,
            status="True" if holds else "False",
            reason=reason,
            message=message,
            observed_generation=generation,
            last_transition_time=utc_now(),
        )
        if before is None:
            self.conditions.append(after)
            return
        if before.status == after.status:
            after.last_transition_time = before.last_transition_time
        self.conditions[self.conditions.index(before)] = after


class Resource(Model):
    """The base of all kinds. Subclasses add `spec` and `status`."""

    API: ClassVar[ApiType]
    SHORT_NAMES: ClassVar[tuple[str, ...]] = ()
    COLUMNS: ClassVar[tuple[PrinterColumn, ...]] = ()
    CRD_LABELS: ClassVar[dict[str, str]] = {}

    metadata: Metadata

    @classmethod
    def parse(cls, manifest: Json) -> Self:
        return cls.model_validate(manifest)

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @property
    def uid(self) -> str:
        return self.metadata.uid

    @property
    def deleting(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    @property
    def created_at(self) -> datetime:
        return self.metadata.creation_timestamp or utc_now()

    @property
    def owner_reference(self) -> Json:
        """The `ownerReferences` entry by which another object names this one as its owner."""
        api = self.API
        return {"apiVersion": api.api_version, "kind": api.kind, "name": self.name, "uid": self.uid}

    def annotation(self, key: str) -> str:
        return self.metadata.annotations.get(key, "")

    def manifest(self) -> Json:
        """Returns the manifest as its author wrote it: only the fields that were set, no status."""
        fields = self.model_dump(
            mode="json", by_alias=True, exclude_unset=True, exclude_none=True, exclude={"status"}
        )
        return {"apiVersion": self.API.api_version, "kind": self.API.kind, **fields}
