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
    "Its engine keeps running with its data and logins, but is no longer managed or backed up."
)
_NEVER_STARTED_MESSAGE = "Its engine never became ready, and is kept as it was."
_REMOVING_MESSAGE = "Its engine and data are being removed."


class RetainedEngine(Model):
    storage_class: str
    """The class in which its storage is booked."""
    storage_bytes: int
    """How much, for all its members."""
    addresses: list[Address] = []
    """Where it still serves."""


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
    """Its UID."""
    family: Annotated[str, IMMUTABLE] = Field(max_length=63)
    """Its engine family."""
    plan_name: Annotated[str, IMMUTABLE] = Field(max_length=253)
    """Its plan, against whose quota a retained engine counts."""
    data_plane: Annotated[str, IMMUTABLE] = Field(max_length=253)
    """The ServiceDataPlane that holds what is left."""
    engine: Annotated[RetainedEngine | None, IMMUTABLE] = None
    """The engine that `Retain` left running."""
    keep_engine: bool = True
    """False removes that engine, its data and its Secrets, for good."""
    keep_backups: bool = True
    """False removes the files of its backups and its archive, for good."""


class RetainedEngineStatus(Model):
    pins: Pins
    """The catalog that governed its service."""
    configuration: EffectiveConfiguration
    """The values that it runs with."""
    endpoints: list[ServiceEndpoint] = []
    """Where to connect."""
    credentials: list[ServiceCredential] = []
    """Its logins. Never a password."""
    engine_details: dict[str, str] = {}
    """Facts from the engine, as last observed."""


class DeletedServiceStatus(Model):
    kept: RetainedEngineStatus | None = None
    """What is needed to reach the retained engine, and to end its users' logins."""
    engine_removed: bool = False
    """Whether the retained engine has gone since."""


class DeletedService(Resource):
    """What a deleted service has left behind. It goes by itself once nothing is left."""

    API = build_api_type("DeletedService", "deletedservices", group=INTERNAL_GROUP)
    COLUMNS = (
        PrinterColumn("Service", ".spec.serviceRef.name"),
        PrinterColumn("Plan", ".spec.planName"),
        PrinterColumn("Port", ".spec.engine.addresses[0].port", "integer"),
    )

    spec: DeletedServiceSpec
    """Written by the controller. A project's admins may turn off `keepEngine` and `keepBackups`."""
    status: DeletedServiceStatus = Field(default_factory=DeletedServiceStatus)
    """Written by the controller."""

    @property
    def engine(self) -> RetainedEngine | None:
        return None if self.status.engine_removed else self.spec.engine

    @property
    def retains_engine(self) -> bool:
        """Whether it has an engine that nobody has asked to remove."""
        return bool(self.engine and self.spec.keep_engine and not self.deleting)

    def as_service(self) -> ManagedService:
        """Describes the retained engine as a service in the phase `Retained`. It is not stored."""
        spec, kept = self.spec, self.status.kept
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
                class_ref=ClassRef(name=kept.pins.plan.class_ref.name if kept else spec.family),
                plan_ref=NameRef(name=spec.plan_name),
            ),
        )
        status = service.status
        status.phase, status.phase_since = ServicePhase.RETAINED, self.created_at
        status.data_plane = spec.data_plane
        if kept:
            status.pins, status.effective_configuration = kept.pins, kept.configuration
            status.endpoints, status.credentials = kept.endpoints, kept.credentials
            status.engine_details = kept.engine_details
            status.applied_revision = kept.configuration.revision
            members = kept.configuration.instances if kept.endpoints else 0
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
