"""The TenantRegistry kind: a table of customers, from whose rows Tenants are created."""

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
    """The name of a Secret in the project."""
    key: str = Field(min_length=1, max_length=253)
    """The key within the Secret."""


class SourceTable(Model):
    host: str = Field(min_length=1, max_length=253)
    """The database server's host. It must be public, or in a network that the provider allows."""
    port: int = Field(ge=1, le=65535)
    """The database server's port."""
    username: str = Field(min_length=1, max_length=128)
    """A login that can read the table."""
    password_ref: SecretKeyRef | None = None
    """The Secret key that holds the login's password."""
    database: Identifier
    """The database that contains the table."""
    table: Identifier
    """The name of the table or view to read."""
    tls: Literal["Preferred", "Required", "VerifyFull", "Disabled"] = "Preferred"
    """The connection's TLS mode. Only `VerifyFull` checks the server's certificate."""
    ca_ref: SecretKeyRef | None = None
    """The Secret key that holds the CA certificate for `VerifyFull`, in PEM. Default: the system's
    CAs."""


class MysqlTable(SourceTable):
    port: int = Field(3306, ge=1, le=65535)
    """The database server's port."""


class PostgresqlTable(SourceTable):
    port: int = Field(5432, ge=1, le=65535)
    """The database server's port."""
    schema_: Identifier | None = None
    """The schema that contains the table. Default: the login's search path."""


class RegistrySource(Model):
    model_config = cel_rules(
        (
            "self.type == 'postgresql' ? has(self.postgresql) : has(self.mysql)",
            "type postgresql needs postgresql; mysql and mariadb need mysql",
        )
    )

    type: Literal["mysql", "mariadb", "postgresql"]
    """The type of database server."""
    sync_interval: str = Field("30s", pattern=r"^[0-9]+(s|m|h)$", max_length=12)
    """How often the table is read, such as `30s`, `5m` or `1h`."""
    mysql: MysqlTable | None = None
    """The connection and table. Required if `type` is `mysql` or `mariadb`."""
    postgresql: PostgresqlTable | None = None
    """The connection and table. Required if `type` is `postgresql`."""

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
    """The column with the customer's host or URL. Rows in which it is empty are skipped."""
    activate: Identifier
    """The column that is 1, true or yes for an active customer."""


class RemovalLimit(Model):
    percent: int = Field(25, ge=0, le=100)
    """The limit as a percentage of the registry's Tenants, or of one template's."""
    count: int = Field(3, ge=0)
    """The limit as a number of Tenants."""


class RegistrySpec(Model):
    source: RegistrySource
    """The table to read, and how to connect to its database."""
    value_mappings: ValueMappings
    """The columns that hold each customer's ID, host and active flag."""
    extra_value_mappings: dict[str, Identifier] = Field({}, max_length=50)
    """Additional template variables. Maps each variable's name to its column."""
    removal_limit: RemovalLimit = Field(default_factory=RemovalLimit)
    """A guard against mass deletion. A sync waits for confirmation if it would remove, or delete
    objects of, more Tenants than both `percent` and `count` allow."""


class RowProblem(Model):
    uid: str
    """The row's ID."""
    reason: str
    """A machine-readable code for the problem."""
    message: str
    """What is wrong with the row. Its existing Tenants are left unchanged."""


class HeldObjects(Model):
    template: str
    """The name of the TenantTemplate that created the objects."""
    id: str
    """The `id` of the template entry that created the objects."""
    kind: str
    """The objects' kind."""
    count: int
    """How many objects would be deleted."""


class HeldRemovals(Model):
    count: int
    """How many Tenants would be removed, or would lose an object."""
    of: int
    """The total number of Tenants that `count` is out of. Tenants created since are not included.
    """
    tenants: list[str]
    """The names of the affected Tenants. A long list is truncated."""
    staying: list[str] = []
    """The Tenants in `tenants` that would remain, and only lose `objects`."""
    objects: list[HeldObjects] = []
    """The objects that remaining Tenants would lose, because their template no longer lists them.
    """
    token: str
    """Identifies exactly these removals. To confirm them, set the annotation
    `chandlery.internal/confirm-removals` to this value."""
    since: datetime
    """When removals were first held."""


class RegistryStatus(ConditionedStatus):
    observed_generation: int = 0
    """The `metadata.generation` that was last synced."""
    observed_templates: str = ""
    """A digest of the generations of the registry's templates at the last sync."""
    referencing_templates: int = 0
    """The number of templates that refer to this registry."""
    desired: int = 0
    """The number of Tenants that should exist: templates times active rows."""
    ready: int = 0
    """The number of Tenants that are `Ready`."""
    failed: int = 0
    """The number of Tenants that are not `Ready`."""
    missing: int = 0
    """The number of desired Tenants that do not exist, as when a row or a template is invalid."""
    active_rows: int = 0
    """The number of active rows at the last sync."""
    last_sync_at: datetime | None = None
    """When the table was last read."""
    last_attempt_at: datetime | None = None
    """When the controller last tried to read the table."""
    row_problems: list[RowProblem] = []
    """The first rows that could not be used."""
    row_problem_count: int = 0
    """The total number of rows that could not be used."""
    held_removals: HeldRemovals | None = None
    """Removals that exceed `spec.removalLimit`, and wait for a project admin to confirm them."""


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
    """The registry's state, written by the controller. The `Ready` condition says whether the last
    sync succeeded."""
