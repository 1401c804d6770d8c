"""Open Service Brokers: the provider's, for everyone, and a project's own."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from chandlery.contract.kinds.common import InUseStatus
from chandlery.contract.meta import (
    Model,
    NameRef,
    PrinterColumn,
    Resource,
    build_api_type,
    cel_rules,
    condition_column,
)
from chandlery.contract.names import (
    BROKERS_NAMESPACE,
    DNS_LABEL,
    INTERNAL_GROUP,
    MAX_BROKER_NAME_LENGTH,
)
from chandlery.contract.reasons import Reason

READY = "Ready"
RestrictionRule = Annotated[str, Field(max_length=2000)]


class SecretAuth(Model):
    secret_ref: NameRef
    """In the broker's project, or for a ClusterServiceBroker in `chandlery-brokers`."""


class AuthInfo(Model):
    model_config = cel_rules(("has(self.basic) != has(self.bearer)", "give either basic or bearer"))

    basic: SecretAuth | None = None
    """A Secret with `username` and `password`."""
    bearer: SecretAuth | None = None
    """A Secret with `token`."""


class CatalogRestrictions(Model):
    service_class: list[RestrictionRule] = Field([], max_length=20)
    """Rules that an offering must all meet, such as `spec.externalName notin (gpu, beta)`."""
    service_plan: list[RestrictionRule] = Field([], max_length=20)
    """Rules that a plan must all meet, such as `spec.free=true`."""


class BrokerSpec(Model):
    url: str = Field(pattern=r"^https?://[^ ?#]+$", max_length=500)
    """Where the broker answers, without `/v2`."""
    auth_info: AuthInfo
    """How to sign in to it."""
    ca_bundle: str | None = Field(None, max_length=65536)
    """In PEM: the authorities to trust instead of the system's."""
    relist_behavior: Literal["Duration", "Manual"] = "Duration"
    """`Manual` reads the catalog only when this spec changes."""
    relist_interval_seconds: int = Field(86400, ge=60, le=31536000)
    """How often the catalog is read."""
    relist_requests: int = Field(0, ge=0)
    """Raise it to have the catalog read now."""
    catalog_restrictions: CatalogRestrictions = Field(default_factory=CatalogRestrictions)
    """Which of its offerings and plans are offered."""


class BrokerStatus(InUseStatus):
    last_listed_at: datetime | None = None
    """When its catalog was last read."""
    next_list_at: datetime | None = None
    """When it is read again. Absent: on request."""
    failures: int = 0
    """Attempts to read it that have failed since."""
    classes: int = 0
    """Offerings in its catalog that the restrictions let through."""
    plans: int = 0
    """Their plans."""
    credentials_accepted_for: str | None = None
    """A digest of the Secret's name, the URL and the CA bundle that were last used together."""


class Broker(Resource):
    model_config = cel_rules(
        (
            f"size(self.metadata.name) <= {MAX_BROKER_NAME_LENGTH}"
            f" && self.metadata.name.matches('{DNS_LABEL}')",
            f"a broker's name has at most {MAX_BROKER_NAME_LENGTH} lowercase letters,"
            " digits and hyphens",
        )
    )
    COLUMNS = (
        PrinterColumn("URL", ".spec.url"),
        PrinterColumn("Plans", ".status.plans", "integer"),
        PrinterColumn("Services", ".status.services", "integer"),
        condition_column("Ready", READY),
        condition_column("Reason", READY, "reason"),
    )

    spec: BrokerSpec
    """Where it is, and what of it is offered."""
    status: BrokerStatus = Field(default_factory=BrokerStatus)
    """Written by the controller. `Ready` says whether the last reading of its catalog worked."""

    @property
    def secret_name(self) -> str:
        auth = self.spec.auth_info.basic or self.spec.auth_info.bearer
        assert auth is not None
        return auth.secret_ref.name

    @property
    def secret_namespace(self) -> str:
        return self.namespace or BROKERS_NAMESPACE

    @property
    def catalog_pending(self) -> bool:
        """Whether the controller has yet to report on this spec."""
        ready = self.status.condition(READY)
        return ready is None or ready.observed_generation != self.metadata.generation

    @property
    def accepts_new_services(self) -> bool:
        ready = self.status.condition(READY)
        return not self.deleting and not (ready and ready.reason == Reason.BROKER_NOT_ALLOWED)


class ClusterServiceBroker(Broker):
    """An Open Service Broker whose offerings every project may order."""

    API = build_api_type(
        "ClusterServiceBroker", "clusterservicebrokers", namespaced=False, group=INTERNAL_GROUP
    )


class ServiceBroker(Broker):
    """An Open Service Broker of one project, where the provider allows that."""

    API = build_api_type("ServiceBroker", "servicebrokers", group=INTERNAL_GROUP)
