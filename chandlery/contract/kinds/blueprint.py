"""Blueprints describe an engine family. The console builds its forms and cards from them alone."""

import json
from enum import StrEnum
from typing import Literal

from chandlery.contract.kinds.common import Meter, OperationType, Risk, operation_key
from chandlery.contract.meta import FreeForm, Json, Model, get_path
from chandlery.contract.names import digest


class MutationClass(StrEnum):
    CREATE_ONLY = "CreateOnly"
    ONLINE_DESIRED = "OnlineDesired"
    OPERATION_ONLY = "OperationOnly"
    REPLACE_OR_MIGRATE = "ReplaceOrMigrate"


class CheckKind(StrEnum):
    HEALTH = "Health"
    REPLICATION_LAG = "ReplicationLag"
    LAST_BACKUP = "LastBackup"
    LAST_DRILL = "LastDrill"
    CAPACITY = "Capacity"


class UnloggedEffect(StrEnum):
    EMPTIED = "Emptied"
    EMPTIED_IF_PRIMARY_MOVES = "EmptiedIfPrimaryMoves"
    NOT_BACKED_UP = "NotBackedUp"
    RESTORED_EMPTY = "RestoredEmpty"


class Impact(Model):
    risk: Risk
    """The risk level: `Low` interrupts nothing, `Medium` may drop connections, `High` may lose
    data."""
    interruption: str
    """The interruption to expect."""
    data_loss: str = ""
    """The data that the operation can lose. Empty if it can lose none."""
    unlogged_tables: UnloggedEffect | None = None
    """What happens to the rows of unlogged tables. A preview names the tables in `dataLoss`."""
    usage: str = ""
    """The resources that the operation uses beyond the service's configured size."""


class OperationBlueprint(Model):
    type: OperationType
    """The operation's `spec.type`."""
    kind: str | None = None
    """For a `Custom` operation, its `spec.parameters.kind`."""
    title: str
    """The label of the operation's button."""
    description: str
    """What the operation does."""
    impact: Impact
    """The operation's risk, interruption and possible data loss."""
    impact_of_less: Impact | None = None
    """Replaces `impact` when the operation reduces one of the sizes that it sets."""
    impact_of_restart: Impact | None = None
    """Replaces `impact` when the operation changes a setting whose schema has `x-restarts`."""
    steps: list[str] = []
    """The names of the operation's steps, in order."""
    sets: dict[str, Literal["instances", "cpu", "memory", "storage", "engineVersion"]] = {}
    """Maps a parameter to the field of `effectiveConfiguration` that it replaces."""
    checks: list[CheckKind] = [CheckKind.HEALTH]
    """The checks that a provider is shown before approving the operation."""
    parameters: FreeForm = {"type": "object", "additionalProperties": False}
    """JSON Schema of the operation's `spec.parameters`."""
    needs: list[str] | None = None
    """The dotted paths of the service's parameters that must all be true for the operation to run.
    """
    needs_for_fewer: list[str] | None = None
    """Replaces `needs` when the operation removes members."""
    deadline_minutes: int
    """How many minutes the operation may run before it fails."""

    @property
    def key(self) -> str:
        return operation_key(self.type, self.kind)


class Snippet(Model):
    title: str
    """The client or language."""
    template: str
    """Code with `$host`, `$port`, `$database`, `$username` and `$ca_file` to fill in."""


class Client(Model):
    """Describes how to start an engine's interactive client.

    Its texts may use `$host`, `$port`, `$database`, `$username`, `$ca_file` and `$config_file`. All
    but the arguments may also use `$password`. No shell interprets them.
    """

    programs: list[str]
    """The program names to look for on the PATH. The first one found is run."""
    arguments: list[str] = []
    """The client's command-line arguments."""
    environment: dict[str, str] = {}
    """Environment variables to set for the client. An empty value unsets the variable."""
    config: str = ""
    """The contents of the file at `$config_file`."""
    uri_ca_parameter: str | None = None
    """The URI query parameter that gives this client the path of the CA certificate."""


class EndpointBlueprint(Model):
    name: str
    """The endpoint's name, as used in a binding's `delivery.endpointName`."""
    description: str
    """What the endpoint connects to."""
    needs: list[str] = []
    """The parameters that a service needs to have this endpoint. An entry is a dotted path whose
    value must be true, or `path=value`."""

    def missing_parameters(self, parameters: Json) -> list[str]:
        """Returns the paths in `needs` that these parameters do not satisfy."""
        required = (need.partition("=") for need in self.needs)
        return [
            path
            for path, _, value in required
            if not (get_path(parameters, path) == value if value else get_path(parameters, path))
        ]


class MetricBlueprint(Model):
    key: str
    """The metric's ID. `storage` and `connections` raise warnings near their limits."""
    title: str
    """The heading of the metric's chart."""
    unit: Literal["count", "bytes", "per-second", "cores"]
    """The metric's unit. `per-second` and `cores` are rates, computed from the engine's counters.
    """
    remedy: str = ""
    """Advice to show when the metric nears its limit."""


class InMemorySizing(Model):
    metric: str
    """The key of the metric that reports the memory used by data, in bytes."""
    percent: int
    """The percentage of a member's memory that data may use, unless `setting` is set."""
    setting: str
    """The engine setting that limits the data's size. Its value is a number with an optional unit.
    """
    units: dict[str, int] = {}
    """The size in bytes of each unit that the setting accepts, by lowercase name."""


class Blueprint(Model):
    family: str
    """The engine family."""
    title: str
    """The family's display name."""
    summary: str
    """A one-line description for the catalog."""
    category: str
    """The family's category in the catalog, such as `Relational`."""
    maturity: Literal["GA", "Beta"]
    """Whether the family is generally available or in beta."""
    position: int = 100
    """The family's sort order in the catalog. The first family is selected by default."""
    adapter_version: str
    """The version of the code that runs the family. It changes when the same service would be run
    differently. Services are pinned to it."""
    sharded: bool = False
    """Whether services are sized in shards and replicas, rather than in instances."""
    rolling_lines: bool | None = None
    """Whether a version series has two parts, so that 4.2 to 4.3 is a major upgrade. Such an
    upgrade goes member by member and needs no backup."""
    meters: list[Meter]
    """The usage meters that the family's plans may list."""
    icon: str
    """The name of a Lucide icon."""
    name_prefix: str
    """The prefix of suggested service names."""
    parameters: FreeForm
    """JSON Schema of a service's `spec.parameters`."""
    mutation_classes: dict[str, MutationClass]
    """How each parameter, by its dotted path, may change after creation."""
    settings_path: str | None = None
    """The dotted path of the engine's own settings within `spec.parameters`."""
    binding_type: str | None = None
    """The `type` key of delivered Secrets, by which clients find them. Default: the family."""
    roles: list[str]
    """Logins that a binding may ask for; the first is the default."""
    role_descriptions: dict[str, str] = {}
    """What each role is allowed to do."""
    usernames: FreeForm | None = None
    """JSON Schema of a ServiceUser's username. If absent, the family supports no ServiceUsers."""
    existing_users: bool = False
    """Whether a ServiceCredentialPolicy can rotate a login that the tenant created."""
    reserved_logins: list[str] = []
    """The logins that no ServiceCredentialPolicy may manage as an existing user."""
    metrics: list[MetricBlueprint] = []
    """The metrics that are collected from the engine."""
    in_memory: InMemorySizing | None = None
    """How much data fits in a member. Only for an engine whose data must fit in memory."""
    extensions: list[str] = []
    """The engine extensions that the default role may enable by itself."""
    endpoints: list[EndpointBlueprint]
    """Endpoints that a binding may ask for; the first is the default."""
    operations: list[OperationBlueprint]
    """The operations that the family supports."""
    snippets: list[Snippet]
    """Code examples that show how to connect."""
    client: Client | None = None
    """How to start the engine's own interactive client."""

    def operation(self, key: str) -> OperationBlueprint | None:
        return next((operation for operation in self.operations if operation.key == key), None)

    def digest(self) -> str:
        return "sha256:" + digest(json.dumps(self.to_json(), sort_keys=True), 64)


class OperationStep(StrEnum):
    """The names of operations' steps, which blueprints list and runners report."""

    DOWNLOAD = "Download"
    CHECK = "Check"
    APPLY = "Apply"
    STOP = "Stop"
    START = "Start"
    UPGRADE = "Upgrade"
    RESTORE = "Restore"
    BACK_UP = "Back up"
    PROMOTE = "Promote"
    REJOIN = "Rejoin"
    SET_PASSWORD = "Set password"  # noqa: S105
    DELIVER = "Deliver"
