"""A family's description of itself. The console builds its forms and cards from it alone."""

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
    """`Low` interrupts nothing, `Medium` may drop connections, `High` may lose data."""
    interruption: str
    """The interruption to expect."""
    data_loss: str = ""
    """What can be lost. Empty if nothing can."""
    unlogged_tables: UnloggedEffect | None = None
    """What happens to the rows of unlogged tables. A preview names the tables in `dataLoss`."""
    usage: str = ""
    """What it uses that does not follow from the service's shape."""


class OperationBlueprint(Model):
    type: OperationType
    """The operation's `spec.type`."""
    kind: str | None = None
    """Of a `Custom` one, its `spec.parameters.kind`."""
    title: str
    """The words on its button."""
    description: str
    """What it does."""
    impact: Impact
    """What to expect."""
    impact_of_less: Impact | None = None
    """What to expect instead when it lowers one of the sizes that it sets."""
    impact_of_restart: Impact | None = None
    """What to expect instead when it changes a setting whose schema has `x-restarts`."""
    steps: list[str] = []
    """What it does, in order."""
    sets: dict[str, Literal["instances", "cpu", "memory", "storage", "engineVersion"]] = {}
    """For each parameter that replaces a value of `effectiveConfiguration`, that value."""
    checks: list[CheckKind] = [CheckKind.HEALTH]
    """What to look at before deciding."""
    parameters: FreeForm = {"type": "object", "additionalProperties": False}
    """JSON Schema of the operation's `spec.parameters`."""
    needs: list[str] | None = None
    """The dotted paths of the service's parameters that must all be true for it to run."""
    needs_for_fewer: list[str] | None = None
    """Those that must be for it to remove members."""
    deadline_minutes: int
    """How long it may run before it fails."""

    @property
    def key(self) -> str:
        return operation_key(self.type, self.kind)


class Snippet(Model):
    title: str
    """The client or language."""
    template: str
    """Code with `$host`, `$port`, `$database`, `$username` and `$ca_file` to fill in."""


class Client(Model):
    """Its texts have `$host`, `$port`, `$database`, `$username`, `$ca_file` and `$config_file`
    to fill in and, but for the arguments, `$password`. No shell reads them."""

    programs: list[str]
    """Names to look for on the PATH. The first that is there runs."""
    arguments: list[str] = []
    """Its arguments."""
    environment: dict[str, str] = {}
    """Variables to set for it. An empty one is removed."""
    config: str = ""
    """What the file at `$config_file` holds."""
    uri_ca_parameter: str | None = None
    """The query parameter by which a URI tells this client where the CA's file is."""


class EndpointBlueprint(Model):
    name: str
    """As bindings give it."""
    description: str
    """Where it leads."""
    needs: list[str] = []
    """The dotted paths of the parameters that must all be true for a service to have it, or
    `path=value` for one that must have that value."""

    def missing_parameters(self, parameters: Json) -> list[str]:
        """The paths of those that are not so."""
        wanted = (each.partition("=") for each in self.needs)
        return [
            path
            for path, _, value in wanted
            if not (get_path(parameters, path) == value if value else get_path(parameters, path))
        ]


class MetricBlueprint(Model):
    key: str
    """`storage` and `connections` are watched against their limits."""
    title: str
    """The heading of its chart."""
    unit: Literal["count", "bytes", "per-second", "cores"]
    """The last two are rates, worked out from what the engine has counted in all."""
    remedy: str = ""
    """What to do when it nears its limit."""


class InMemorySizing(Model):
    metric: str
    """The metric that says how many bytes of memory the data takes."""
    percent: int
    """The share of a member's memory that data may take, unless the setting says otherwise."""
    setting: str
    """The setting that limits the data's size, as a number and perhaps a unit."""
    units: dict[str, int] = {}
    """The bytes in each unit of that setting, by its name in lowercase."""


class Blueprint(Model):
    family: str
    """The engine family."""
    title: str
    """Its name for people."""
    summary: str
    """One line for the catalog."""
    category: str
    """The kind of thing it is, such as `Relational`."""
    maturity: Literal["GA", "Beta"]
    """How far it can be relied on."""
    position: int = 100
    """Where it stands in the catalog. The first is chosen by default."""
    adapter_version: str
    """Changes when the same service would be run differently. Services are pinned to it."""
    sharded: bool = False
    """Whether it counts in shards and replicas, rather than in instances."""
    rolling_lines: bool | None = None
    """Whether 4.2 to 4.3 is its major upgrade, made member by member and without a backup."""
    meters: list[Meter]
    """What its plans may measure."""
    icon: str
    """The name of a Lucide icon."""
    name_prefix: str
    """How suggested service names start."""
    parameters: FreeForm
    """JSON Schema of a service's `spec.parameters`."""
    mutation_classes: dict[str, MutationClass]
    """How each parameter, by its dotted path, may change after creation."""
    settings_path: str | None = None
    """Where in `spec.parameters` the engine's own settings are, as a dotted path."""
    binding_type: str | None = None
    """The `type` in its delivered Secrets, by which clients find them. Default: the family."""
    roles: list[str]
    """Logins that a binding may ask for; the first is the default."""
    role_descriptions: dict[str, str] = {}
    """What each of them may do."""
    usernames: FreeForm | None = None
    """JSON Schema of a ServiceUser's name. Absent: the family has no further logins."""
    existing_users: bool = False
    """Whether a policy can rotate a login that the tenant made."""
    reserved_logins: list[str] = []
    """Logins that no policy may take over."""
    metrics: list[MetricBlueprint] = []
    """What is read from the engine."""
    in_memory: InMemorySizing | None = None
    """For an engine whose data must fit into memory: how much fits."""
    extensions: list[str] = []
    """What the first role may enable by itself."""
    endpoints: list[EndpointBlueprint]
    """Endpoints that a binding may ask for; the first is the default."""
    operations: list[OperationBlueprint]
    """The operations that the family carries out."""
    snippets: list[Snippet]
    """How to connect."""
    client: Client | None = None
    """How to start the engine's own interactive client."""

    def operation(self, key: str) -> OperationBlueprint | None:
        return next((each for each in self.operations if each.key == key), None)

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
