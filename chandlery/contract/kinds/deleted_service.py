"""The DeletedService kind, which tracks the engine and backups that outlive a service."""

from typing import Annotated

from pydantic import Field

from chandlery.contract.kinds.service import ManagedService
from chandlery.contract.kinds.service_spec import ClassRef, ServiceSpec
from chandlery.contract.kinds.service_status import (
    Address,
    EffectiveConfiguration,
    Pins,
    RunningTopology,
    ServiceCondition,
    ServiceCredential,
    ServiceEndpoint,
    ServicePhase,
)
from chandlery.contract.meta import (
    IMMUTABLE,
    Metadata,
    Model,
    NameRef,
    PrinterColumn,
    Resource,
    build_api_type,
    cel_rules,
)
from chandlery.contract.names import INTERNAL_GROUP
from chandlery.contract.reasons import Reason

_RETAINED_MESSAGE = (
    "The engine keeps running with its data and logins, but is no longer managed or backed up."
)
_NEVER_STARTED_MESSAGE = "The engine never became ready, and is retained as it was."
_REMOVING_MESSAGE = "The engine and its data are being removed."


class RetainedEngine(Model):
    storage_class: str
    """The storage class in which the engine's storage is reserved."""
    storage_bytes: int
    """The storage reserved for all of the engine's members together, in bytes."""
    addresses: list[Address] = []
    """The addresses at which the engine still accepts connections."""


class DeletedServiceSpec(Model):
    model_config = cel_rules(
        *(
            (f"oldSelf.{field} || !self.{field}", f"{field} cannot be turned on again")
            for field in ("keepEngine", "keepBackups")
        )
    )

    service_ref: Annotated[NameRef, IMMUTABLE]
    """The service that was deleted."""
    service_uid: Annotated[str, IMMUTABLE] = Field(max_length=64)
    """The deleted service's UID."""
    family: Annotated[str, IMMUTABLE] = Field(max_length=63)
    """The deleted service's engine family."""
    plan_name: Annotated[str, IMMUTABLE] = Field(max_length=253)
    """The deleted service's plan. A retained engine counts against its quota."""
    data_plane: Annotated[str, IMMUTABLE] = Field(max_length=253)
    """The ServiceDataPlane that holds the retained engine and the backups."""
    engine: Annotated[RetainedEngine | None, IMMUTABLE] = None
    """The engine that the deletion policy `Retain` left running, if any."""
    keep_engine: bool = True
    """Set to false to remove the retained engine, its data and its Secrets permanently."""
    keep_backups: bool = True
    """Set to false to remove the service's backup files and log archive permanently."""


class RetainedEngineStatus(Model):
    pins: Pins
    """The catalog revisions that the deleted service was pinned to."""
    configuration: EffectiveConfiguration
    """The configuration that the retained engine runs with."""
    endpoints: list[ServiceEndpoint] = []
    """The retained engine's endpoints."""
    credentials: list[ServiceCredential] = []
    """The retained engine's logins. Passwords are never shown here."""
    engine_details: dict[str, str] = {}
    """Facts from the engine, as last observed."""


class DeletedServiceStatus(Model):
    kept: RetainedEngineStatus | None = None
    """What is needed to connect to the retained engine, and to revoke its users' logins."""
    engine_removed: bool = False
    """Whether the retained engine has been removed."""


class DeletedService(Resource):
    """What remains of a deleted service. It is deleted automatically once nothing remains."""

    API = build_api_type("DeletedService", "deletedservices", group=INTERNAL_GROUP)
    COLUMNS = (
        PrinterColumn("Service", ".spec.serviceRef.name"),
        PrinterColumn("Plan", ".spec.planName"),
        PrinterColumn("Port", ".spec.engine.addresses[0].port", "integer"),
    )

    spec: DeletedServiceSpec
    """What remains, written by the controller. A project's admins may turn off `keepEngine` and
    `keepBackups`."""
    status: DeletedServiceStatus = Field(default_factory=DeletedServiceStatus)
    """The retained engine's state, written by the controller."""

    @property
    def engine(self) -> RetainedEngine | None:
        return None if self.status.engine_removed else self.spec.engine

    @property
    def retains_engine(self) -> bool:
        """Whether it has an engine that nobody has asked to remove."""
        return bool(self.engine and self.spec.keep_engine and not self.deleting)

    @property
    def addresses(self) -> list[Address]:
        """The retained engine's first endpoint. Its host name may have changed since deletion."""
        if self.status.kept and self.status.kept.endpoints:
            return self.status.kept.endpoints[0].addresses
        return self.spec.engine.addresses if self.spec.engine else []

    def as_service(self) -> ManagedService:
        """Describes the retained engine as a service in the phase `Retained`. It is not stored."""
        spec, retained = self.spec, self.status.kept
        service = ManagedService(
            metadata=Metadata(
                name=spec.service_ref.name,
                namespace=self.namespace,
                uid=spec.service_uid,
                generation=self.metadata.generation,
                resource_version=self.metadata.resource_version,
                creation_timestamp=self.created_at,
            ),
            spec=ServiceSpec(
                class_ref=ClassRef(
                    name=retained.pins.plan.class_ref.name if retained else spec.family
                ),
                plan_ref=NameRef(name=spec.plan_name),
            ),
        )
        status = service.status
        status.phase, status.phase_since = ServicePhase.RETAINED, self.created_at
        status.data_plane = spec.data_plane
        if retained:
            status.pins, status.effective_configuration = retained.pins, retained.configuration
            status.endpoints, status.credentials = retained.endpoints, retained.credentials
            status.engine_details = retained.engine_details
            status.applied_revision = retained.configuration.revision
            members = retained.configuration.instances if retained.endpoints else 0
            status.topology = RunningTopology(instances=members)
        started = spec.engine and spec.engine.addresses
        message = (
            _REMOVING_MESSAGE
            if not self.retains_engine
            else _RETAINED_MESSAGE
            if started
            else _NEVER_STARTED_MESSAGE
        )
        service.set_condition(ServiceCondition.READY, False, Reason.RETAINED, message)
        if not self.retains_engine:
            service.set_condition(ServiceCondition.ENGINE_READY, False, Reason.DELETING, message)
        for condition in status.conditions:
            condition.last_transition_time = self.created_at
        return service
