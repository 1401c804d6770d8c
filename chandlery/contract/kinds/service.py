"""The ManagedService kind. Its spec and its status each have a module of their own."""

from datetime import timedelta

from pydantic import Field

from chandlery.contract.kinds.common import Window
from chandlery.contract.kinds.service_spec import ServiceSpec
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase, ServiceStatus
from chandlery.contract.meta import (
    PrinterColumn,
    Resource,
    build_api_type,
    cel_rules,
    condition_column,
    utc_now,
)
from chandlery.contract.names import DNS_LABEL, MAX_SERVICE_NAME_LENGTH, Annotation

STALE_AFTER = timedelta(minutes=4)

_EXPECTED_CONDITIONS_ALWAYS: dict[str, str] = {
    ServiceCondition.ACCEPTED: "True",
    ServiceCondition.PLACED: "True",
    ServiceCondition.FROZEN: "False",
    ServiceCondition.RESTORE_PROVEN: "True",
    ServiceCondition.DELETION_REFUSED: "False",
}
_EXPECTED_CONDITIONS_RUNNING = _EXPECTED_CONDITIONS_ALWAYS | {
    ServiceCondition.RECONCILED: "True",
    ServiceCondition.ENGINE_READY: "True",
    ServiceCondition.CONNECTIVITY_READY: "True",
    ServiceCondition.BACKUP_READY: "True",
    ServiceCondition.CATALOG_PINNED: "True",
}


class ManagedService(Resource):
    """A database that a tenant asks for and the controller runs."""

    model_config = cel_rules(
        (
            f"size(self.metadata.name) <= {MAX_SERVICE_NAME_LENGTH}"
            f" && self.metadata.name.matches('{DNS_LABEL}')",
            f"a service's name has at most {MAX_SERVICE_NAME_LENGTH} lowercase letters,"
            " digits and hyphens",
        )
    )
    API = build_api_type("ManagedService", "managedservices")
    SHORT_NAMES = ("msvc",)
    CRD_LABELS = {"servicebinding.io/provisioned-service": "true"}
    COLUMNS = (
        PrinterColumn("Plan", ".spec.planRef.name"),
        PrinterColumn("Phase", ".status.phase"),
        PrinterColumn("Members", ".status.effectiveConfiguration.instances", "integer"),
        condition_column("Reason", ServiceCondition.READY, "reason"),
        PrinterColumn("Host", ".status.endpoints[0].addresses[0].host", wide=True),
        PrinterColumn("Port", ".status.endpoints[0].addresses[0].port", "integer", wide=True),
    )

    spec: ServiceSpec
    """The service that the tenant asks for: its engine, plan, size and parameters."""
    status: ServiceStatus = Field(default_factory=ServiceStatus)
    """The service's observed state, written by the controller."""

    @property
    def display_name(self) -> str:
        return self.annotation(Annotation.DISPLAY_NAME) or self.name

    @property
    def placed(self) -> bool:
        return self.status.pins is not None

    @property
    def brokered(self) -> bool:
        return self.spec.class_ref.kind is not None

    @property
    def terminating(self) -> bool:
        """Whether it is being deleted, or its broker has been asked to deprovision it."""
        return self.deleting or Annotation.DEPROVISION in self.metadata.annotations

    @property
    def provisioned(self) -> bool:
        """Whether its engine has ever been fully running, and so may hold a tenant's data."""
        instance = self.status.brokered
        return instance.exists if instance else self.status.topology.instances > 0

    @property
    def hibernated(self) -> bool:
        configuration = self.status.effective_configuration
        return configuration is not None and configuration.hibernated

    @property
    def retained(self) -> bool:
        """Whether this represents the retained engine of a deleted service."""
        return self.status.phase is ServicePhase.RETAINED

    @property
    def frozen(self) -> bool:
        return self.status.is_true(ServiceCondition.FROZEN)

    @property
    def drill_in_progress(self) -> bool:
        last = self.status.last_drill
        return Annotation.DRILL in self.metadata.annotations or bool(last and not last.completed_at)

    @property
    def cleanup_requested(self) -> bool:
        return Annotation.CLEAN_UP in self.metadata.annotations

    @property
    def reclaim_requested(self) -> bool:
        return Annotation.CLEAR_FROZEN in self.metadata.annotations

    @property
    def adoption_requested(self) -> bool:
        return Annotation.ADOPT_CATALOG in self.metadata.annotations

    @property
    def window(self) -> Window | None:
        pins = self.status.pins
        return self.spec.maintenance.window or (pins.plan.maintenance if pins else None)

    @property
    def status_message(self) -> str:
        ready = self.status.condition(ServiceCondition.READY)
        return ready.message if ready else "Waiting for the controller to pick it up."

    @property
    def failing_conditions(self) -> list[str]:
        """The types of the conditions that show a fault. An engine that is down on purpose has
        none."""
        stopped = self.status.phase in (ServicePhase.PROVISIONING, ServicePhase.HIBERNATED)
        expected = (
            _EXPECTED_CONDITIONS_RUNNING
            if self.provisioned and not stopped
            else _EXPECTED_CONDITIONS_ALWAYS
        )
        return [
            condition.type
            for condition in self.status.conditions
            if expected.get(condition.type, condition.status) != condition.status
            and not self.terminating
        ]

    def default_endpoint(self, role: str) -> str:
        defaults = (
            login.default_endpoint for login in self.status.credentials if login.role == role
        )
        return next(defaults, None) or next(
            (endpoint.name for endpoint in self.status.endpoints), ""
        )

    def set_phase(self, phase: ServicePhase) -> None:
        if phase is not self.status.phase or self.status.phase_since is None:
            self.status.phase, self.status.phase_since = phase, utc_now()

    def set_condition(
        self, condition: ServiceCondition, holds: bool, reason: str, message: str
    ) -> None:
        self.status.set_condition(condition, holds, reason, message, self.metadata.generation)
