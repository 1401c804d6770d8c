from typing import Annotated

from pydantic import Field

from contract.kinds.service_status import Address
from contract.meta import IMMUTABLE, Column, Model, NameRef, Resource, cel, our_type
from contract.names import OWN_GROUP


class RetainedEngine(Model):
    storage_class: str
    """The class in which its storage is booked."""
    storage_bytes: int
    """How much, for all its members."""
    addresses: list[Address] = []
    """Where it still serves."""


class DeletedSpec(Model):
    model_config = cel(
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


class DeletedStatus(Model):
    engine_removed: bool = False
    """Whether the retained engine has gone since."""


class DeletedService(Resource):
    """What a deleted service has left behind. It goes by itself once nothing is left."""

    API = our_type("DeletedService", "deletedservices", group=OWN_GROUP)
    COLUMNS = (
        Column("Service", ".spec.serviceRef.name"),
        Column("Plan", ".spec.planName"),
        Column("Port", ".spec.engine.addresses[0].port", "integer"),
    )

    spec: DeletedSpec
    """Written by the controller. A project's admins may turn off `keepEngine` and `keepBackups`."""
    status: DeletedStatus = Field(default_factory=DeletedStatus)
    """Written by the controller."""

    @property
    def engine(self) -> RetainedEngine | None:
        return None if self.status.engine_removed else self.spec.engine
