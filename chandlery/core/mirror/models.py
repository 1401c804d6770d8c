"""The mirror's tables. A row holds one manifest, and the columns that lists filter and sort by."""

from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

from django.db import models
from django.db.models import Q
from django.urls import reverse

from chandlery.contract import kinds
from chandlery.contract.kinds.broker import Broker as AnyBroker
from chandlery.contract.kinds.broker_catalog import BaseBrokerClass, BaseBrokerPlan
from chandlery.contract.kinds.service_status import ServicePhase
from chandlery.contract.meta import Json, Resource
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import queue
from chandlery.core.db.fields import PortableCharField, PortableJSONField, PortableTextField
from chandlery.core.mirror.service_columns import service_column_values

R_co = TypeVar("R_co", bound=Resource, covariant=True)


def _unique_name(prefix: str) -> models.UniqueConstraint:
    return models.UniqueConstraint(fields=["namespace", "name"], name=f"{prefix}_name")


class MirroredObject(models.Model):
    KIND: ClassVar[type[Resource]]

    uid = PortableCharField(max_length=64, unique=True)
    namespace = PortableCharField(max_length=63, blank=True)
    name = PortableCharField(max_length=253)
    resource_version = models.BigIntegerField()
    created_at = models.DateTimeField()
    manifest = PortableJSONField()

    objects: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True
        constraints = (_unique_name("%(class)s"),)

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @classmethod
    def from_manifest(cls, manifest: Json) -> Self:
        metadata = {
            key: value for key, value in manifest["metadata"].items() if key != "managedFields"
        }
        resource = cls.KIND.parse(manifest)
        row = cls(
            uid=resource.uid,
            namespace=resource.namespace,
            name=resource.name,
            resource_version=int(resource.metadata.resource_version),
            created_at=resource.created_at,
            manifest=manifest | {"metadata": metadata},
            **cls.column_values(resource),
        )
        vars(row)["resource"] = resource
        return row

    @classmethod
    def column_values(cls, resource: Any) -> Json:
        return {}


class TypedMirroredObject(MirroredObject, Generic[R_co]):
    class Meta(MirroredObject.Meta):
        abstract = True

    @cached_property
    def resource(self) -> R_co:
        return cast(R_co, self.KIND.parse(self.manifest))


class ServiceClass(TypedMirroredObject[kinds.ManagedServiceClass]):
    KIND = kinds.ManagedServiceClass


class Plan(TypedMirroredObject[kinds.ManagedServicePlan]):
    KIND = kinds.ManagedServicePlan


class Connectivity(TypedMirroredObject[kinds.ConnectivityClass]):
    KIND = kinds.ConnectivityClass


class DataPlane(TypedMirroredObject[kinds.ServiceDataPlane]):
    KIND = kinds.ServiceDataPlane


class ClusterBroker(TypedMirroredObject[AnyBroker]):
    KIND = kinds.ClusterServiceBroker


class ProjectBroker(TypedMirroredObject[AnyBroker]):
    KIND = kinds.ServiceBroker


class ClusterBrokerClass(TypedMirroredObject[BaseBrokerClass]):
    KIND = kinds.ClusterBrokerClass


class ProjectBrokerClass(TypedMirroredObject[BaseBrokerClass]):
    KIND = kinds.BrokerClass


class ClusterBrokerPlan(TypedMirroredObject[BaseBrokerPlan]):
    KIND = kinds.ClusterBrokerPlan


class ProjectBrokerPlan(TypedMirroredObject[BaseBrokerPlan]):
    KIND = kinds.BrokerPlan


class Preset(TypedMirroredObject[kinds.BrokerPreset]):
    KIND = kinds.BrokerPreset


class FreezeRecord(TypedMirroredObject[kinds.ChangeFreeze]):
    KIND = kinds.ChangeFreeze

    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField()

    class Meta:
        db_table = "mirror_freeze"
        constraints = (_unique_name("freeze"),)

    @classmethod
    def column_values(cls, resource: kinds.ChangeFreeze) -> Json:
        return {"starts_at": resource.spec.starts_at, "ends_at": resource.spec.ends_at}


def _service_list_index(order: str, *keys: str) -> models.Index:
    """Builds a covering index for service lists, so that only the page's own rows are read."""
    names = ("plan_name", "namespace", "name", "display_name")
    fields = dict.fromkeys((*keys, "rank", "observed_at", *names, "created_at", "phase_since"))
    return models.Index(fields=list(fields), name=f"service_by_{order}")


def _flag_index(flag: str, name: str) -> models.Index:
    return models.Index(fields=[flag], condition=Q(**{flag: True}), name=name)


class Service(TypedMirroredObject[kinds.ManagedService]):
    KIND = kinds.ManagedService

    display_name = PortableCharField(max_length=253)
    class_name = PortableCharField(max_length=253)
    plan_name = PortableCharField(max_length=253)
    phase = PortableCharField(max_length=16)
    rank = models.PositiveSmallIntegerField()
    generation = models.BigIntegerField()
    phase_since = models.DateTimeField(db_column="since")
    backups_failing = models.BooleanField()
    near_limit = models.BooleanField(default=False)
    # Every `host:port`, with a space on each side, for exact searches.
    addresses = PortableTextField(blank=True)
    failing_conditions = PortableJSONField(db_column="troubles")
    placed = models.BooleanField()
    observed_at = models.DateTimeField(null=True)
    plan_revision = PortableCharField(max_length=63, blank=True)
    revision_outdated = models.BooleanField(db_column="behind")
    cpu_millicores = models.BigIntegerField()
    memory_bytes = models.BigIntegerField()
    metered_since = models.DateTimeField(null=True)

    class Meta(MirroredObject.Meta):
        indexes = (
            _service_list_index("state", "rank", "namespace", "name"),
            _service_list_index("name", "name", "namespace"),
            _service_list_index("project", "namespace", "name"),
            _service_list_index("plan", "plan_name", "rank", "namespace", "name"),
            _service_list_index("created", "created_at", "id"),
            _service_list_index("since", "phase_since", "id"),
            _service_list_index("observed", "observed_at"),
            models.Index(fields=["rank"], name="service_tally"),
            _flag_index("backups_failing", "service_backups_failing"),
            _flag_index("near_limit", "service_near_limit"),
            _flag_index("revision_outdated", "service_behind"),
        )

    def get_absolute_url(self) -> str:
        return reverse("services:detail", args=[self.namespace, self.url_key])

    @property
    def retained(self) -> bool:
        return self.phase == ServicePhase.RETAINED

    @property
    def url_key(self) -> str:
        """The service's key in URLs. A retained engine uses its UID, as its name may be reused."""
        return self.uid if self.retained else self.name

    @classmethod
    def column_values(cls, resource: kinds.ManagedService) -> Json:
        return service_column_values(resource)


class ServiceOwnedObject(TypedMirroredObject[R_co]):
    service_name = PortableCharField(max_length=253)
    service_uid = PortableCharField(max_length=64, blank=True, db_index=True)

    class Meta(MirroredObject.Meta):
        abstract = True

    @classmethod
    def column_values(cls, resource: Any) -> Json:
        spec = resource.spec
        return {"service_name": spec.service_ref.name, "service_uid": spec.service_uid or ""}


def _inbox_index(order: str, *keys: str) -> models.Index:
    """Builds a partial index for the approvals inbox that covers all of its filters."""
    fields = [*keys, "service_uid", "type", "risk", "awaits_decision"]
    return models.Index(fields=fields, condition=Q(awaits_decision=True), name=f"waiting_{order}")


class Operation(ServiceOwnedObject[kinds.ServiceOperation]):
    KIND = kinds.ServiceOperation

    phase = PortableCharField(max_length=24, blank=True)
    decision = PortableCharField(max_length=16, blank=True)
    awaits_decision = models.BooleanField()
    type = PortableCharField(max_length=32)
    urgent = models.BooleanField()
    risk = PortableCharField(max_length=8, blank=True)
    scheduled = models.BooleanField(db_index=True)
    stuck_at = models.DateTimeField(null=True, db_index=True)

    class Meta(ServiceOwnedObject.Meta):
        indexes = (
            _inbox_index("in_turn", "-urgent", "created_at", "id", "namespace"),
            _inbox_index("by_project", "namespace", "-urgent", "created_at", "id"),
            models.Index(fields=["name"]),
            models.Index(fields=["namespace", "created_at"]),
            models.Index(fields=["namespace", "service_uid", "created_at"]),
        )

    def get_absolute_url(self) -> str:
        return reverse("services:operation", args=[self.namespace, self.name])

    @classmethod
    def column_values(cls, resource: kinds.ServiceOperation) -> Json:
        return super().column_values(resource) | {
            "phase": resource.status.phase or "",
            "decision": resource.decision or "",
            "awaits_decision": resource.awaits_decision,
            "type": resource.spec.type,
            "urgent": resource.spec.type in queue.URGENT_OPERATIONS,
            "risk": resource.status.risk or "",
            "scheduled": resource.waiting
            and (
                resource.waits_for_window
                or resource.run_at is not None
                or resource.status.reason == Reason.CHANGE_FREEZE
            ),
            "stuck_at": queue.stuck_at(resource),
        }


class Binding(ServiceOwnedObject[kinds.ServiceBinding]):
    KIND = kinds.ServiceBinding

    @classmethod
    def column_values(cls, resource: kinds.ServiceBinding) -> Json:
        return super().column_values(resource) | {"service_uid": resource.service_uid or ""}


class Backup(ServiceOwnedObject[kinds.ServiceBackup]):
    KIND = kinds.ServiceBackup


class DatabaseUser(ServiceOwnedObject[kinds.ServiceUser]):
    KIND = kinds.ServiceUser

    class Meta:
        db_table = "mirror_login"
        constraints = (_unique_name("login"),)

    @classmethod
    def column_values(cls, resource: kinds.ServiceUser) -> Json:
        return super().column_values(resource) | {"service_uid": resource.service_uid or ""}


class CredentialPolicy(ServiceOwnedObject[kinds.ServiceCredentialPolicy]):
    KIND = kinds.ServiceCredentialPolicy

    class Meta:
        db_table = "mirror_policy"
        constraints = (_unique_name("policy"),)


class DeletedServiceRecord(ServiceOwnedObject[kinds.DeletedService]):
    KIND = kinds.DeletedService

    class Meta:
        db_table = "mirror_deleted"
        constraints = (_unique_name("deleted"),)


class Registry(TypedMirroredObject[kinds.TenantRegistry]):
    KIND = kinds.TenantRegistry


class Template(TypedMirroredObject[kinds.TenantTemplate]):
    KIND = kinds.TenantTemplate

    registry_name = PortableCharField(max_length=63)

    @classmethod
    def column_values(cls, resource: kinds.TenantTemplate) -> Json:
        return {"registry_name": resource.spec.registry_id}


class Tenant(TypedMirroredObject[kinds.Tenant]):
    """A Tenant, without its source row's values or the rendered objects, which may be secret."""

    KIND = kinds.Tenant
    # In the order in which tenants are listed.
    STATES = ("Failed", "Deleting", "Progressing", "Ready")

    registry_name = PortableCharField(max_length=63)
    template_name = PortableCharField(max_length=253)
    rank = models.PositiveSmallIntegerField()

    class Meta(MirroredObject.Meta):
        indexes = (models.Index(fields=["namespace", "registry_name", "rank", "name"]),)

    @classmethod
    def from_manifest(cls, manifest: Json) -> Self:
        spec = {key: manifest["spec"].get(key) for key in ("uid", "templateRef", "registryId")}
        redacted = {"spec": spec, "metadata": manifest["metadata"] | {"annotations": {}}}
        return super().from_manifest(manifest | redacted)

    @classmethod
    def column_values(cls, resource: kinds.Tenant) -> Json:
        status = resource.status
        current = status.observed_generation == resource.metadata.generation
        state = "Ready" if current and status.is_true("Ready") else "Progressing"
        state = "Deleting" if resource.deleting else "Failed" if status.failed_resources else state
        return {
            "registry_name": resource.registry[:63],
            "template_name": resource.spec.template_ref[:253],
            "rank": cls.STATES.index(state),
        }

    @property
    def state(self) -> str:
        return self.STATES[self.rank]


class Tombstone(models.Model):
    """A recently deleted object, which a command's late write-through must not bring back."""

    uid = PortableCharField(max_length=64, primary_key=True)
    at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.uid


class ChangeMarker(models.Model):
    """A random number that is replaced when an object in the namespace changes or is deleted."""

    namespace = PortableCharField(max_length=63, primary_key=True)
    number = models.IntegerField()

    class Meta:
        db_table = "mirror_mark"

    def __str__(self) -> str:
        return self.namespace


class WatchStatus(models.Model):
    """When one kind's table was last in sync, and its watch's last error."""

    kind = PortableCharField(max_length=64, primary_key=True)
    synced_at = models.DateTimeField(null=True, db_column="current_at")
    last_error = PortableTextField(blank=True, db_column="problem")

    class Meta:
        db_table = "mirror_watch"

    def __str__(self) -> str:
        return self.kind


MODELS_BY_KIND: dict[str, type[MirroredObject]] = {
    table.KIND.API.kind: table
    for table in (
        *(ServiceClass, Plan, Connectivity, DataPlane, FreezeRecord),
        *(ClusterBroker, ClusterBrokerClass, ClusterBrokerPlan, Preset),
        *(ProjectBroker, ProjectBrokerClass, ProjectBrokerPlan),
        *(
            Service,
            Operation,
            Binding,
            Backup,
            DatabaseUser,
            CredentialPolicy,
            DeletedServiceRecord,
        ),
        *(Registry, Template, Tenant),
    )
}
