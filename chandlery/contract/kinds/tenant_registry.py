"""A table of customers, from whose rows Tenants are made."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from chandlery.contract.meta import (
    ApiType,
    ConditionedStatus,
    Model,
    PrinterColumn,
    Resource,
    cel_rules,
    condition_column,
)
from chandlery.contract.names import DNS_SUBDOMAIN, MAX_LABEL_LENGTH, TENANTS_API

READY = "Ready"
Identifier = Annotated[str, Field(min_length=1, max_length=64)]
_SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600}
_MAX_INTERVAL_SECONDS = 365 * 86400


class SecretKeyRef(Model):
    name: str = Field(max_length=253, pattern=DNS_SUBDOMAIN)
    """A Secret of the project."""
    key: str = Field(min_length=1, max_length=253)
    """One of its keys."""


class SourceTable(Model):
    host: str = Field(min_length=1, max_length=253)
    """A public host, or one in a network that the provider allows."""
    port: int = Field(ge=1, le=65535)
    """Its port."""
    username: str = Field(min_length=1, max_length=128)
    """A login that can read the table."""
    password_ref: SecretKeyRef | None = None
    """Its password."""
    database: Identifier
    """The database."""
    table: Identifier
    """A table or a view."""
    tls: Literal["Preferred", "Required", "VerifyFull", "Disabled"] = "Preferred"
    """Only `VerifyFull` checks the server's certificate."""
    ca_ref: SecretKeyRef | None = None
    """For `VerifyFull`: the authority, in PEM. Default: the system's."""


class MysqlTable(SourceTable):
    port: int = Field(3306, ge=1, le=65535)
    """Its port."""


class PostgresqlTable(SourceTable):
    port: int = Field(5432, ge=1, le=65535)
    """Its port."""
    schema_: Identifier | None = None
    """Default: the login's search path."""


class RegistrySource(Model):
    model_config = cel_rules(
        (
            "self.type == 'postgresql' ? has(self.postgresql) : has(self.mysql)",
            "type postgresql needs postgresql; mysql and mariadb need mysql",
        )
    )

    type: Literal["mysql", "mariadb", "postgresql"]
    """The kind of server."""
    sync_interval: str = Field("30s", pattern=r"^[0-9]+(s|m|h)$", max_length=12)
    """How often the table is read."""
    mysql: MysqlTable | None = None
    """For MySQL and MariaDB."""
    postgresql: PostgresqlTable | None = None
    """For PostgreSQL."""

    @property
    def table(self) -> SourceTable:
        table = self.postgresql if self.type == "postgresql" else self.mysql
        assert table is not None
        return table

    @property
    def interval_seconds(self) -> int:
        seconds = int(self.sync_interval[:-1]) * _SECONDS_PER_UNIT[self.sync_interval[-1]]
        return min(max(seconds, 1), _MAX_INTERVAL_SECONDS)


class ValueMappings(Model):
    uid: Identifier
    """The column that identifies a customer."""
    host_or_url: Identifier
    """The column with their host or URL. A row with none does not count."""
    activate: Identifier
    """The column that is 1, true or yes for an active customer."""


class RemovalLimit(Model):
    percent: int = Field(25, ge=0, le=100)
    """Of the registry's Tenants, or of one template's."""
    count: int = Field(3, ge=0)
    """In number."""


class RegistrySpec(Model):
    source: RegistrySource
    """The table."""
    value_mappings: ValueMappings
    """Which of its columns mean what."""
    extra_value_mappings: dict[str, Identifier] = Field({}, max_length=50)
    """Further variables for templates, each with its column."""
    removal_limit: RemovalLimit = Field(default_factory=RemovalLimit)
    """A sync that would remove, or delete objects of, more Tenants than both of these waits for
    confirmation."""


class RowProblem(Model):
    uid: str
    """The row's ID."""
    reason: str
    """A stable code for programs."""
    message: str
    """What is wrong with it. Tenants that it has already stay as they are."""


class HeldObjects(Model):
    template: str
    """The TenantTemplate."""
    id: str
    """The entry that made them."""
    kind: str
    """Their kind."""
    count: int
    """How many would be deleted."""


class HeldRemovals(Model):
    count: int
    """How many Tenants would be removed, or would lose an object."""
    of: int
    """Of how many. Tenants made since do not count."""
    tenants: list[str]
    """The first of their names."""
    staying: list[str] = []
    """Those of `tenants` that would stay, and only lose `objects`."""
    objects: list[HeldObjects] = []
    """What Tenants that stay would lose, since their template no longer names it."""
    token: str
    """Stands for exactly these. Set `chandlery.internal/confirm-removals` to it to let them go."""
    since: datetime
    """When removals were first held."""


class RegistryStatus(ConditionedStatus):
    observed_generation: int = 0
    """The generation that was last synced."""
    observed_templates: str = ""
    """A digest of its templates' generations then."""
    referencing_templates: int = 0
    """Templates that name this registry."""
    desired: int = 0
    """Templates times active rows."""
    ready: int = 0
    """Tenants that are `Ready`."""
    failed: int = 0
    """Those that are not."""
    missing: int = 0
    """Desired Tenants that do not exist, as when their row or their template cannot be used."""
    active_rows: int = 0
    """At the last sync."""
    last_sync_at: datetime | None = None
    """When the table was last read."""
    last_attempt_at: datetime | None = None
    """When that was last tried."""
    row_problems: list[RowProblem] = []
    """The first rows that could not be used."""
    row_problem_count: int = 0
    """How many there are."""
    held_removals: HeldRemovals | None = None
    """Removals that wait for a project admin."""


class TenantRegistry(Resource):
    """Reads a table of customers, and keeps one Tenant for each active row and template."""

    model_config = cel_rules(
        (
            f"size(self.metadata.name) <= {MAX_LABEL_LENGTH}",
            f"a registry's name has at most {MAX_LABEL_LENGTH} characters",
        )
    )
    API = ApiType(TENANTS_API, "TenantRegistry", "tenantregistries")
    COLUMNS = (
        PrinterColumn("Templates", ".status.referencingTemplates", "integer"),
        PrinterColumn("Desired", ".status.desired", "integer"),
        PrinterColumn("Ready", ".status.ready", "integer"),
        PrinterColumn("Failed", ".status.failed", "integer"),
        PrinterColumn("Missing", ".status.missing", "integer"),
        PrinterColumn("Held", ".status.heldRemovals.count", "integer"),
        condition_column("Reason", READY, "reason"),
    )

    spec: RegistrySpec
    """The table, and how to read it."""
    status: RegistryStatus = Field(default_factory=RegistryStatus)
    """Written by the controller. `Ready` says whether the last sync worked."""
