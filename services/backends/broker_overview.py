"""The data for a brokered service's overview page."""

import json
from dataclasses import dataclass

from catalog.brokered import get_current_choice
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import Condition
from chandlery.contract.names import digest
from chandlery.contract.redaction import redact
from chandlery.contract.rules.brokers import brokered_services
from chandlery.contract.rules.brokers.broker_catalog import BrokerPlanChoice
from chandlery.core.mirror.models import Service
from services.manifests import manifest_version


@dataclass(frozen=True)
class BrokeredOverview:
    service: ManagedService
    version: str
    choice: BrokerPlanChoice | None
    bindings: list[ServiceBinding]

    @classmethod
    def from_row(cls, row: Service, bindings: list[ServiceBinding]) -> "BrokeredOverview":
        choice = get_current_choice(row.resource)
        return cls(row.resource, manifest_version(row.manifest), choice, bindings)

    @property
    def render_key(self) -> str:
        """A key that changes only when the Credentials card must be redrawn, hiding its secrets."""
        states = [(binding.uid, binding.status.to_json()) for binding in self.bindings]
        return digest(repr((states, self.service.provisioned, self.service.terminating)))

    @property
    def parameters(self) -> list[tuple[str, str]]:
        instance = self.service.status.brokered
        values = instance.terms.parameters if instance else self.service.spec.parameters
        return [
            (key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
            for key, value in redact(values).items()
        ]

    @property
    def deletion_refusal(self) -> Condition | None:
        if self.service.terminating:
            return None
        return self.service.status.condition(ServiceCondition.DELETION_REFUSED)

    @property
    def failed(self) -> bool:
        instance = self.service.status.brokered
        if not (instance and instance.failure) or instance.call or self.service.terminating:
            return False
        return instance.failure.generation == self.service.metadata.generation

    @property
    def newer_version(self) -> str | None:
        return brokered_services.newer_version(self.service, self.choice)
