"""The kinds that register an Open Service Broker, for all projects or for one."""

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
    """The Secret with the broker's credentials. It is in the broker's project, or for a
    ClusterServiceBroker in `chandlery-brokers`."""


class AuthInfo(Model):
    model_config = cel_rules(("has(self.basic) != has(self.bearer)", "give either basic or bearer"))

    basic: SecretAuth | None = None
    """HTTP basic authentication, from a Secret with the keys `username` and `password`."""
    bearer: SecretAuth | None = None
    """Bearer authentication, from a Secret with the key `token`."""


class CatalogRestrictions(Model):
    service_class: list[RestrictionRule] = Field([], max_length=20)
    """Rules that an offering must all meet, such as `spec.externalName notin (gpu, beta)`."""
    service_plan: list[RestrictionRule] = Field([], max_length=20)
    """Rules that a plan must all meet, such as `spec.free=true`."""


class BrokerSpec(Model):
    url: str = Field(pattern=r"^https?://[^ ?#]+$", max_length=500)
    """The broker's base URL, without `/v2`."""
    auth_info: AuthInfo
    """How to authenticate to the broker. Give either `basic` or `bearer`."""
    ca_bundle: str | None = Field(None, max_length=65536)
    """The CA certificates to trust instead of the system's, in PEM."""
    relist_behavior: Literal["Duration", "Manual"] = "Duration"
    """When the broker's catalog is fetched again: `Duration` every `relistIntervalSeconds`,
    `Manual` only when this spec changes."""
    relist_interval_seconds: int = Field(86400, ge=60, le=31536000)
    """The number of seconds between fetches of the broker's catalog."""
    relist_requests: int = Field(0, ge=0)
    """A counter. Increase it to have the broker's catalog fetched now."""
    catalog_restrictions: CatalogRestrictions = Field(default_factory=CatalogRestrictions)
    """Filters that select which of the broker's offerings and plans are offered."""


class BrokerStatus(InUseStatus):
    last_listed_at: datetime | None = None
    """When the broker's catalog was last fetched."""
    next_list_at: datetime | None = None
    """When the catalog will next be fetched. If absent, only on request."""
    failures: int = 0
    """The number of failed attempts to fetch the catalog since the last success."""
    classes: int = 0
    """The number of the broker's offerings that pass the restrictions."""
    plans: int = 0
    """The number of the broker's plans that pass the restrictions."""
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
    """The broker's address and credentials, and which of its offerings to offer."""
    status: BrokerStatus = Field(default_factory=BrokerStatus)
    """The broker's state, written by the controller. The `Ready` condition says whether the last
    fetch of its catalog succeeded."""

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
