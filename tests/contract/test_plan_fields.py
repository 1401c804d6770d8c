"""Each field of a plan, set two ways, gives two outcomes. A field that is missing here fails."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pytest

from chandlery.contract.crds import build_crd
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ManagedService, ManagedServicePlan, ServiceOperation
from chandlery.contract.kinds.common import Capability
from chandlery.contract.meta import get_path
from chandlery.contract.rules import edits, meters
from chandlery.contract.rules.entitlements import backup_policy, entitlement_problems
from chandlery.contract.rules.offerings import published_offering_status
from chandlery.contract.rules.operation_validation import OperationResources
from chandlery.contract.rules.pins import newer_pins
from chandlery.contract.rules.placement import Reservations, admit, plan_problem
from chandlery.contract.rules.queue import evaluate_operation
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from chandlery.controller.families.postgresql.local.patroni import replication_settings
from chandlery.controller.reconcilers.drill import is_drill_due
from tests.helpers import catalog, manifests

PLAN = "postgresql-production"
MONDAY_NOON = datetime(2026, 1, 5, 12, tzinfo=UTC)
CAPABLE_PLANE = {
    "status": {"capabilities": list(Capability)},
    "spec": {"storageRoles": {"database-ha": "fast"}},
}
NO_INSTANCES = {"minInstances": None, "defaultInstances": None, "maxInstances": None}
SHARDED = {
    "topology": NO_INSTANCES
    | {"defaultShards": 2, "maxShards": 4, "defaultReplicasPerShard": 2, "maxReplicasPerShard": 3}
}
BUCKET = {
    "objectStoreSource": "ProjectBucketClaim",
    "objectBucketClaimName": "b",
    "objectStoreEndpoint": "https://s",
}
STORE = {"backup": {"store": {"endpoint": "https://own", "bucket": "b", "secretName": "s"}}}
GATEWAY = {"listener": "db", "port": 5432, "dnsSuffix": "db.example"}
PRICED = {"pricing": {"currency": "EUR", "rates": {"cpu-hours": "0.01"}}}
IMAGES = ["example/postgresql:17.9", "example/postgresql:17.11-bookworm", "example/postgresql:18.1"]


@dataclass
class PlanSetup:
    changes: dict
    plane: dict = field(default_factory=dict)

    def __post_init__(self):
        self.plan = catalog.plan(**self.changes)
        self.catalog = catalog.snapshot(self.plan, plane=self.plane)
        self.catalog.blueprint("postgresql").sharded = self.plan.spec.topology.sharded

    def service(self, **spec):
        return catalog.running_service(within=self.catalog, **spec)


def creating(shown="plane", taken=0, **spec):
    def probe(setup):
        requested = ManagedService.parse(manifests.service("db", PLAN, **spec)).spec
        try:
            admission = admit(
                requested, "acme-shop", setup.catalog, Reservations(on_plan={PLAN: taken})
            )
        except RefusedError as refused:
            return refused.reason
        return admission.resolved.to_json().get(shown, "placed")

    return probe


def requesting(type_, parameters=None, attribute="reason", now=MONDAY_NOON, **spec):
    def probe(setup):
        service, plan = setup.service(), setup.plan.spec
        manifest = manifests.operation(
            service.manifest(), type_, parameters=parameters or {}, **spec
        )
        operation = ServiceOperation.parse(catalog.stored(manifest))
        [plane] = setup.catalog.planes
        resources = OperationResources(plane)
        return getattr(
            evaluate_operation(operation, service, plan, BLUEPRINT, [], now, resources), attribute
        )

    return probe


def offered(path):
    return lambda setup: get_path(
        published_offering_status(setup.plan, "acme-shop", setup.catalog).to_json(), path
    )


def usable(setup):
    return getattr(plan_problem(setup.plan.spec, setup.catalog), "reason", "usable")


def estimate(setup):
    return str(meters.monthly_estimate(setup.service().status.resolved_spec, setup.plan.spec))


def windowed(attribute="reason"):
    return requesting("Backup", attribute=attribute, execution={"window": "NextPlanWindow"})


def policy(name):
    return lambda setup: getattr(backup_policy(setup.plan.spec, {}), name)


def entitled(**parameters):
    return lambda setup: [
        problem.reason for problem in entitlement_problems(parameters, setup.plan.spec)
    ]


def replicates(name):
    return lambda setup: replication_settings(setup.plan.spec.topology)[name]


SCHEMA, DENIED, NO_PLANE = "ParameterSchemaRejected", "PlanNotEntitled", "NoQualifiedDataPlane"
OPEN_NOW = {"maintenance": {"day": "Mon", "startHour": 11, "durationMinutes": 61}}
FIVE_HOURS_ON = MONDAY_NOON.replace(hour=17)
# field: (another value, a probe, the outcome before, and after, [more of the plan, [the plane]])
CASES = {
    "classRef.name": ("other", creating(), "placed", "ClassNotVerified"),
    "revision": (
        "next",
        lambda setup: newer_pins(catalog.running_service(), setup.catalog) is not None,
        False,
        True,
    ),
    "description": ("New.", offered("description"), catalog.plan().spec.description, "New."),
    "disabled": (True, creating(), "placed", DENIED),
    "engineVersion": ("16", creating("engineVersion"), "17.10", "16"),
    "allowedImages": (IMAGES, creating("engineVersion"), "17.10", "17.11"),
    "capacity.cpu": ("2", creating("cpu"), "1", "2"),
    "capacity.memory": ("3Gi", creating("memory"), "2Gi", "3Gi"),
    "capacity.storage": ("30Gi", creating("storage"), "20Gi", "30Gi"),
    "capacity.maxStorage": (None, creating(storage={"size": "21Gi"}), "placed", SCHEMA),
    "capacity.computeBounds.minCPU": ("1", creating(compute={"cpu": "500m"}), "placed", SCHEMA),
    "capacity.computeBounds.maxCPU": ("4", creating(compute={"cpu": "5"}), "placed", SCHEMA),
    "capacity.computeBounds.minMemory": (
        "2Gi",
        creating(compute={"memory": "1Gi"}),
        "placed",
        SCHEMA,
    ),
    "capacity.computeBounds.maxMemory": (
        "4Gi",
        creating(compute={"memory": "5Gi"}),
        "placed",
        SCHEMA,
    ),
    "capacity.storageClass": (
        "fast",
        creating("storageClass"),
        "local",
        "fast",
        {"capacity": {"storageRole": None}},
        CAPABLE_PLANE,
    ),
    "capacity.storageRole": (
        "database-ha",
        creating("storageClass"),
        "local",
        "fast",
        {},
        CAPABLE_PLANE,
    ),
    "capacity.allowedStorageClasses": (
        ["fast"],
        creating("storageClass", storage={"class": "fast"}),
        SCHEMA,
        "fast",
        {},
        CAPABLE_PLANE,
    ),
    "capacity.storageAllocationMode": (
        "Volume",
        requesting("ExpandStorage", {"size": "30Gi"}),
        "Accepted",
        "StorageNotExpandable",
    ),
    "capacity.allocationProtocol": (
        None,
        requesting("Resize", {"cpu": "2"}),
        "ApprovalRequired",
        DENIED,
    ),
    "topology.minInstances": (3, creating(topology={"instances": 2}), "placed", SCHEMA),
    "topology.defaultInstances": (4, creating("instances"), 3, 4),
    "topology.maxInstances": (
        3,
        requesting("Scale", {"instances": 4}),
        "ApprovalRequired",
        "PlanLimitExceeded",
    ),
    "topology.minShards": (2, creating(topology={"shards": 1}), "placed", SCHEMA, SHARDED),
    "topology.defaultShards": (3, creating("instances"), 4, 6, SHARDED),
    "topology.maxShards": (3, creating(topology={"shards": 4}), "placed", SCHEMA, SHARDED),
    "topology.minReplicasPerShard": (
        2,
        creating(topology={"replicasPerShard": 1}),
        "placed",
        SCHEMA,
        SHARDED,
    ),
    "topology.defaultReplicasPerShard": (3, creating("replicasPerShard"), 2, 3, SHARDED),
    "topology.maxReplicasPerShard": (
        2,
        creating(topology={"replicasPerShard": 3}),
        "placed",
        SCHEMA,
        SHARDED,
    ),
    "topology.maxQueryNodes": (2, entitled(queryNodes=2), [DENIED], []),
    "topology.ha": (False, offered("capabilities.ha"), True, False),
    "topology.synchronousStandbys": (1, replicates("synchronous_mode"), False, True),
    "topology.durability": (
        "preferred",
        replicates("synchronous_mode_strict"),
        True,
        False,
        {"topology": {"synchronousStandbys": 1}},
    ),
    "operations.allowed": (
        [],
        requesting("Backup"),
        "ApprovalRequired",
        DENIED,
        {"operations": {"autoApprove": []}},
    ),
    "operations.autoApprove": ([], requesting("Backup"), "Accepted", "ApprovalRequired"),
    "operations.approvalTimeoutHours": (
        4,
        requesting("Scale", {"instances": 4}, now=FIVE_HOURS_ON),
        "ApprovalRequired",
        "ApprovalExpired",
    ),
    "operations.declarativeChanges": (
        True,
        lambda setup: edits.upgrade_for_edit("18", "17.10", setup.plan.spec),
        None,
        ("MajorUpgrade", {"imageName": IMAGES[2]}),
        {"allowedImages": IMAGES},
    ),
    "maintenance.day": ("Tue", windowed(), "Accepted", "AwaitingMaintenanceWindow", OPEN_NOW),
    "maintenance.startHour": (13, windowed(), "Accepted", "AwaitingMaintenanceWindow", OPEN_NOW),
    "maintenance.durationMinutes": (
        60,
        windowed(),
        "Accepted",
        "AwaitingMaintenanceWindow",
        OPEN_NOW,
    ),
    "backup.enabled": (False, requesting("Backup"), "Accepted", "BackupNotConfigured"),
    "backup.schedule": ("0 4 * * *", policy("schedule"), "0 2 * * *", "0 4 * * *"),
    "backup.retentionDays": (30, policy("retention_days"), 14, 30),
    "backup.minRetentionDays": (
        7,
        creating(parameters={"backup": {"retentionDays": 3}}),
        "placed",
        SCHEMA,
    ),
    "backup.maxRetentionDays": (
        20,
        creating(parameters={"backup": {"retentionDays": 30}}),
        "placed",
        SCHEMA,
    ),
    "backup.minScheduleIntervalMinutes": (
        61,
        creating(parameters={"backup": {"schedule": "0 * * * *"}}),
        "placed",
        SCHEMA,
    ),
    "backup.drillSchedule": (
        None,
        lambda setup: is_drill_due(setup.service(), MONDAY_NOON + timedelta(days=1)),
        True,
        False,
    ),
    "backup.pitr": (False, offered("capabilities.pitr"), True, False, {}, CAPABLE_PLANE),
    "backup.objectStoreSource": ("Plane", creating(), NO_PLANE, "placed", {"backup": BUCKET}),
    "backup.objectBucketClaimName": (
        None,
        usable,
        "usable",
        "InvalidPlan",
        {"backup": BUCKET},
        CAPABLE_PLANE,
    ),
    "backup.objectStoreEndpoint": (
        "http://s",
        usable,
        "usable",
        "InvalidPlan",
        {"backup": BUCKET},
        CAPABLE_PLANE,
    ),
    "backup.allowedCustomEndpoints": (
        ["https://own"],
        creating(parameters=STORE),
        DENIED,
        "placed",
        {},
        CAPABLE_PLANE,
    ),
    "exposure.allowPublicLoadBalancer": (
        True,
        creating(parameters={"expose": {"type": "loadbalancer"}}),
        DENIED,
        "placed",
        {},
        CAPABLE_PLANE,
    ),
    "exposure.gateway": (
        GATEWAY,
        creating(parameters={"expose": {"type": "gateway"}}),
        SCHEMA,
        "placed",
        {},
        CAPABLE_PLANE,
    ),
    "credentials.allowExistingUsers": (
        False,
        requesting("RotateCredentials", {"role": "existing-1"}, "message"),
        "spec.parameters.role: No policy has this role.",
        "spec.parameters.role: The plan does not manage existing users.",
    ),
    "credentials.allowBreakGlass": (
        True,
        creating(parameters={"breakGlass": {"enableSuperuserAccess": True}}),
        DENIED,
        "placed",
        {},
        CAPABLE_PLANE,
    ),
    "allowedPlacementModes": (["TenantCluster"], usable, "usable", "FamilyNotQualified"),
    "allowedConnectivityClasses": (["other"], creating(), "placed", DENIED),
    "allowedDeletionPolicies": (["Delete"], creating(), "placed", DENIED),
    "minIsolation": ("TenantCluster", usable, "usable", NO_PLANE),
    "requiredCapabilities": (["openBaoDelivery"], usable, "usable", NO_PLANE),
    "maxInstancesPerProject": (0, creating(taken=5), "PlanQuotaExceeded", "placed"),
    "meters": (
        ["instance-hours"],
        lambda setup: len(
            meters.hourly_usage(setup.service().status.resolved_spec, 3, setup.plan.spec)
        ),
        4,
        1,
    ),
    "pricing.currency": ("CHF", estimate, "21.90 EUR", "21.90 CHF", PRICED),
    "pricing.rates": ({"instance-hours": "1"}, estimate, "21.90 EUR", "2,211.90 EUR", PRICED),
}
# Text for tenants, which only changes a page.
SHOWN = {
    "support.tier": "Gold",
    "support.responsibilityText": "We patch; you query.",
    **{
        f"exposure.gateway.{key}": value
        for key, value in (("listener", "edge-1"), ("port", 15432), ("dnsSuffix", "pg.example"))
    },
}


def setting(path, value):
    key, _, rest = path.partition(".")
    return {key: setting(rest, value) if rest else value}


def leaves(schema, prefix=""):
    for name, child in schema["properties"].items():
        yield from leaves(child, f"{prefix}{name}.") if "properties" in child else [prefix + name]


def merge_keeping_none(base, changes):
    merged = dict(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge_keeping_none(base[key], value) if both else value
    return merged


def test_every_field_has_a_case():
    schema = build_crd(ManagedServicePlan)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    assert (
        set(leaves(schema["properties"]["spec"]))
        == (CASES.keys() - {"exposure.gateway"}) | SHOWN.keys()
    )


@pytest.mark.parametrize("path", CASES)
def test_the_field_changes_the_outcome(path):
    value, probe, before, after, rest, plane = (*CASES[path], {}, {})[:6]
    changed = merge_keeping_none(rest, setting(path, value))
    assert (probe(PlanSetup(rest, plane)), probe(PlanSetup(changed, plane))) == (before, after)


@pytest.mark.parametrize("path", SHOWN)
def test_the_field_shows_on_the_plans_page(pages, path):
    url, client, base = (
        f"/p/acme-shop/catalog/{PLAN}/",
        pages.client("viewer"),
        {"exposure": {"gateway": GATEWAY}},
    )
    pages.put(catalog.stored(catalog.plan_manifest(**base)))
    assert str(SHOWN[path]) not in client.get(url).text
    pages.put(
        catalog.stored(catalog.plan_manifest(**catalog.merged(base, setting(path, SHOWN[path]))))
    )
    assert str(SHOWN[path]) in client.get(url).text
