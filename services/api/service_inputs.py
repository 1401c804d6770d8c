"""The REST request schemas that create or edit a service. Paths match a ManagedService's spec."""

from typing import Annotated, Any

from pydantic import Field, Strict, WrapValidator
from pydantic_core import PydanticCustomError

from chandlery.contract.kinds.common import DeletionPolicy, Window
from chandlery.contract.kinds.service_spec import ServiceSpec
from chandlery.contract.meta import Json
from chandlery.contract.names import MAX_DISPLAY_NAME_LENGTH, Annotation
from chandlery.contract.rules.diffs import apply_merge_patch
from chandlery.core.mirror.models import Service
from chandlery.core.rest.schemas import InputSchema, Name, strict_input_validator
from services.backends import get_backend
from services.manifests import portable_manifest


def _validate_quantity(value: object, handler: Any) -> Any:
    """Reports one error for a wrong type, instead of one for each member of the union."""
    if type(value) not in (str, int):
        raise PydanticCustomError("quantity", 'Give a quantity, such as "500m", "2Gi" or 2')
    return handler(value)


Quantity = Annotated[str | int, WrapValidator(_validate_quantity)]
DeletionPolicyInput = Annotated[DeletionPolicy, Strict(False)]


class TopologyInput(InputSchema):
    instances: int | None = None
    """The number of members."""
    shards: int | None = None
    """The number of shards, in a family that has them."""
    replicas_per_shard: int | None = None
    """The copies of each shard."""


class ComputeInput(InputSchema):
    cpu: Quantity | None = None
    """CPU per member, such as `500m` or `2`."""
    memory: Quantity | None = None
    """Memory per member, such as `2Gi`."""


class StorageInput(InputSchema):
    size: Quantity | None = None
    """Storage per member, such as `20Gi`."""
    class_: Name | None = None
    """One of the plan's `storageClasses`."""


class MaintenanceInput(InputSchema):
    window: Annotated[Window, strict_input_validator(Window)] | None = None
    """Replaces the plan's window."""
    apply_immediately: bool | None = None
    """An edit that restarts the engine skips the window, though not approval."""


class _ServiceSettingsInput(InputSchema):
    engine_version: str | None = Field(None, max_length=128)
    """A version series (`17`) or a release (`17.10`)."""
    parameters: Json | None = None
    """Engine settings, by the JSON Schema that the plan has as `parameters`."""
    maintenance: MaintenanceInput | None = None
    """When operations that wait for a window run."""
    deletion_policy: DeletionPolicyInput | None = None
    """What deleting it does. A new one gets `SnapshotAndDelete`, or without backups `Retain`."""
    deletion_protection: bool | None = None
    """While true, it cannot be deleted."""


class NewService(_ServiceSettingsInput):
    """What is left out follows the plan."""

    name: Name = Field(examples=["orders"])
    """Up to 40 lowercase letters, digits and hyphens. It cannot change later."""
    plan: Name = Field(examples=["postgresql-development"])
    """From the catalog."""
    topology: TopologyInput | None = None
    """The members to begin with."""
    compute: ComputeInput | None = None
    """Each member's CPU and memory."""
    storage: StorageInput | None = None
    """Each member's storage."""
    credential: bool = True
    """Whether to deliver its first login as a Secret at once."""

    def build_spec(self, minimal: ServiceSpec) -> ServiceSpec:
        outside_spec = ("name", "plan", "credential")
        fields = {k: v for k, v in self.provided_fields().items() if k not in outside_spec}
        base = minimal.model_dump(by_alias=True, exclude_unset=True)
        policy = {"deletionPolicy": self.deletion_policy or minimal.deletion_policy}
        return ServiceSpec.model_validate(apply_merge_patch(base, fields | policy))


class ServiceEdit(_ServiceSettingsInput):
    """A JSON merge patch: what is left out stays, and null removes. Sizes change by operations."""

    display_name: str | None = Field(None, max_length=MAX_DISPLAY_NAME_LENGTH)
    """Shown in the console."""
    plan: Name | None = None
    """Another plan of the same offering. Only a broker's service can move."""
    retry: Name | None = None
    """The operation of one of its `pendingChanges` that did not succeed, to try once more."""

    def apply_to(self, service: Service) -> Json:
        patch: Json = {"spec": self.provided_fields()}
        if plan := patch["spec"].pop("plan", None):
            patch["spec"]["planRef"] = {"name": get_backend(service).plan_ref_name(plan)}
        if "displayName" in patch["spec"]:
            name = (patch["spec"].pop("displayName") or "").strip() or None
            patch["metadata"] = {"annotations": {Annotation.DISPLAY_NAME: name}}
        return portable_manifest(apply_merge_patch(portable_manifest(service.manifest), patch))
