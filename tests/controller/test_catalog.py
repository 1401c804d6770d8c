"""The catalog at the real API server, with the real controller."""

import re
from datetime import datetime

import pytest
from django.core.management import call_command

from chandlery.contract.names import Annotation
from tests.helpers import catalog, manifests, postgres
from tests.helpers.concurrency import run_concurrently
from tests.helpers.kubectl import merge_patch_args, object_args
from tests.helpers.manifests import condition, unique
from tests.helpers.waiting import eventually

DRY = "--dry-run=server"
PLANE = {"kind": "ServiceDataPlane", "metadata": {"name": "local"}}
BUNDLE = {"kind": "ServiceFamilyBundle", "metadata": {"name": "postgresql"}}
CLASS = {"kind": "ManagedServiceClass", "metadata": {"name": "postgresql"}}


@pytest.fixture
def new_plan(admin):
    plans = []

    def create(base="postgresql-development", **spec):
        plans.append(
            admin.create(catalog.plan_manifest(base, unique("plan"), revision="1", **spec))
        )
        return plans[-1]["metadata"]["name"], plans[-1]

    yield create
    for plan in plans:
        eventually(lambda plan=plan: admin("delete", *object_args(plan)))


@pytest.fixture
def edit_catalog(admin):
    """Changes a shared object of the catalog until the test ends."""
    undo = []

    def edit(manifest, spec, back):
        undo.append((manifest, back))
        admin.patch(manifest, {"spec": spec})

    yield edit
    for manifest, back in undo:
        admin.patch(manifest, {"spec": back})
    admin.until_reason(catalog.plan_manifest(), "Ready", "Ready")


def offerings(kubectl):
    return [
        offering["metadata"]["name"]
        for offering in kubectl.items("so")
        if "createExample" in offering.get("status", {})
    ]


@pytest.mark.long
def test_an_offering_comes_and_goes_with_its_plan_and_its_example_applies(
    tenant, viewer, admin, new_plan
):
    name, plan = new_plan(allowedDeletionPolicies=["Delete"])
    eventually(lambda: name in offerings(viewer))
    status = viewer.named("so", name)["status"]
    assert status["defaults"] == {
        "perInstance": {"cpu": "500m", "memory": "1Gi", "storage": "10Gi"},
        "instances": 1,
    }
    assert status["constraints"]["perInstance"]["cpu"] == {"min": "250m", "max": "2"}
    needs_approval = {
        operation["type"]: operation["requiresApproval"] for operation in status["operations"]
    }
    assert (needs_approval["Backup"], needs_approval["MajorUpgrade"]) == (False, True)
    assert not needs_approval.keys() & {"Scale", "Switchover", "Failover"}
    assert "Forbidden" in tenant.refused("delete", "so", name)
    tenant("apply", "-f", "-", body=status["createExample"])
    service = tenant.until_phase(tenant.named("msvc", "example"), "Ready")
    assert service["status"]["resolvedSpec"]["provenance"]["compute.cpu"] == "plan"
    assert service["status"]["acceptedRevision"] == service["status"]["appliedRevision"]
    for used in (plan, CLASS, BUNDLE, PLANE):
        assert "is in use by" in admin.refused("delete", *object_args(used), DRY)

    admin.patch(plan, {"spec": {"disabled": True}})
    eventually(lambda: name not in offerings(viewer))
    tenant.until_phase(tenant.create(manifests.operation(service, "Backup")), "Succeeded")
    tenant.destroy(service)


def test_a_plan_that_needs_what_no_plane_has_is_stored_as_unusable(
    admin, tenant, new_plan, create_service
):
    name, plan = new_plan(requiredCapabilities=["openBaoDelivery"])
    assert (
        "openBaoDelivery"
        in condition(admin.until_reason(plan, "Ready", "NoQualifiedDataPlane"), "Ready")["message"]
    )
    tenant.until_reason(create_service(plan=name), "Placed", "NoQualifiedDataPlane")
    assert name not in offerings(tenant)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"capacity": {"cpu": "9"}}, "under spec.capacity must lie"),
        ({"capacity": {"maxStorage": "20G"}}, "under spec.capacity must lie"),
        ({"capacity": {"memory": "lots"}}, "must be a quantity"),
        ({"topology": {"defaultInstances": 1}}, "under spec.topology must lie"),
        ({"operations": {"autoApprove": ["Custom"]}}, "autoApprove may name only"),
    ],
)
def test_admission_refuses_a_plan_that_contradicts_itself(admin, changes, complaint):
    assert complaint in admin.refused(
        "create", DRY, "-f", "-", body=catalog.plan_manifest(name="odd", **changes)
    )


@pytest.mark.long
@pytest.mark.parametrize(
    ("what", "change", "back", "refusal"),
    [
        (
            CLASS,
            {"blueprint": {"expectedDigest": "sha256:0"}},
            {"blueprint": None},
            ("Accepted", "ClassNotVerified"),
        ),
        (
            BUNDLE,
            {"runner": {"version": "0"}},
            {"runner": None},
            ("Placed", "NoQualifiedDataPlane"),
        ),
        (
            PLANE,
            {"lifecycle": "Paused"},
            {"lifecycle": "Active"},
            ("Placed", "NoQualifiedDataPlane"),
        ),
    ],
)
def test_nothing_new_is_placed_while_running_services_go_on(
    admin, tenant, ledger, edit_catalog, create_service, what, change, back, refusal
):
    edit_catalog(what, change, back)
    generation = admin.find(what)["metadata"]["generation"]
    admin.until(
        what, lambda stored: stored["status"]["conditions"][0]["observedGeneration"] == generation
    )
    refused = tenant.until_reason(create_service(), *refusal)
    tenant.until_phase(tenant.create(manifests.operation(ledger, "Backup")), "Succeeded")
    admin.patch(what, {"spec": back})
    tenant.until_reason(refused, "Placed", "Placed")


@pytest.mark.long
def test_two_requests_race_for_a_budget_that_fits_one(
    admin, tenant, ledger, new_plan, edit_catalog, create_service
):
    edit_catalog(PLANE, {"storageBudgets": {"scarce": "15Gi"}}, {"storageBudgets": None})
    name, plan = new_plan(
        capacity={"storageRole": None, "storageClass": "scarce"}, topology={"maxInstances": 2}
    )
    admin.until_reason(plan, "Ready", "Ready")
    both = run_concurrently(*[lambda: create_service(plan=name)] * 2)
    services = sorted(
        (tenant.until(service, lambda s: condition(s, "Placed")) for service in both),
        key=lambda s: condition(s, "Placed")["reason"],
    )
    assert [condition(service, "Placed")["reason"] for service in services] == [
        "Placed",
        "ReservationRejected",
    ]
    admin.until(PLANE, lambda stored: stored["status"]["bookedBytes"].get("scarce") == 10 * 2**30)
    grow = tenant.create(manifests.scale(services[0], 2))
    assert tenant.until_phase(grow, "Rejected")["status"]["reason"] == "ReservationRejected"


def test_mutation_classes(tenant, ledger):
    for parameters in (
        {"database": "other"},
        {"instances": 5},
        {"storage": {"size": "90Gi"}},
        {"backup": {"store": {"bucket": "b"}}},
    ):
        assert "cannot be edited" in tenant.refused(
            "patch",
            *object_args(ledger),
            DRY,
            *merge_patch_args({"spec": {"parameters": parameters}}),
        )
    try:
        tenant.patch(ledger, {"spec": {"parameters": {"backup": {"retentionDays": 99}}}})
        status = tenant.until_reason(ledger, "Accepted", "ParameterSchemaRejected")["status"]
        assert (status["phase"], "backup" in status["effectiveConfiguration"]["parameters"]) == (
            "Ready",
            False,
        )
        tenant.patch(ledger, {"spec": {"parameters": {"backup": {"retentionDays": 2}}}})
        tenant.until_reason(ledger, "Ready", "Ready")
        operation = tenant.until_phase(
            tenant.create(manifests.operation(ledger, "Backup")), "Succeeded"
        )
        record = tenant.named("servicebackup", operation["status"]["result"]["backupName"])[
            "status"
        ]
        retention = datetime.fromisoformat(
            record["recovery"]["retainUntil"]
        ) - datetime.fromisoformat(record["backup"]["completedAt"])
        assert retention.days == 2
    finally:
        tenant.patch(ledger, {"spec": {"parameters": None}})


@pytest.mark.long
def test_an_edited_version_becomes_an_operation_that_only_a_provider_may_touch(
    tenant, new_plan, create_service
):
    name, _ = new_plan(operations={"declarativeChanges": True})
    service = tenant.until_phase(create_service(plan=name), "Ready")
    tenant.patch(service, {"spec": {"engineVersion": "17.99"}})
    status = tenant.until_reason(service, "Reconciled", "ImageNotAllowed")["status"]
    assert (status["phase"], status["effectiveConfiguration"]["engineVersion"]) == (
        "Ready",
        "17.10",
    )
    request = tenant.named("serviceoperation", status["pendingChanges"][0]["operation"])
    assert request["spec"]["type"] == "MinorUpgrade"
    assert "controller made" in tenant.refused(
        "annotate", *object_args(request), f"{manifests.CANCEL}=true"
    )
    tenant.patch(service, {"spec": {"engineVersion": None}})
    tenant.until_reason(service, "Ready", "Ready")


@pytest.mark.long
def test_a_service_keeps_its_pins_until_a_provider_moves_it(
    stack, admin, tenant, provider, console, new_plan, create_service
):
    name, plan = new_plan("postgresql-production", topology={"defaultInstances": 2})
    small, large = create_service(plan=name), create_service(plan=name, compute={"cpu": "4"})
    owner = tenant.credential(small)
    tenant.until_phase(large, "Ready")
    changed = {
        "revision": "2",
        "topology": {"synchronousStandbys": 1},
        "capacity": {"cpu": "2", "computeBounds": {"maxCPU": "2"}},
    }
    admin.patch(plan, {"spec": changed})
    for service in (small, large):
        behind = tenant.until_reason(service, "CatalogPinned", "CatalogRevisionChanged")
        assert behind["status"]["pins"]["plan"]["revision"] == "1"
    token = re.search(r"=(1/2/[0-9a-f]{8})$", condition(behind, "CatalogPinned")["message"])[1]
    assert postgres.psql(owner, "SHOW synchronous_standby_names") == ""

    for value, cause in (
        ("1/2/00000000", "has changed since"),
        (token, "The service runs with 4 vCPU"),
    ):
        provider.annotate(large, {Annotation.ADOPT_CATALOG: value})
        consumed = tenant.until(
            large,
            lambda stored: (
                Annotation.ADOPT_CATALOG not in stored["metadata"].get("annotations", {})
            ),
        )
        assert cause in consumed["status"]["refusedAdoption"]["message"]

    console.catch_up()
    staff = console.client("provider")
    page = staff.get(f"/plans/{name}/")
    changes = {
        change.label: (change.before, change.after)
        for change in page.context["pin_groups"][0].changes
    }
    assert changes["capacity.computeBounds.maxCPU"] == ("8", "2")
    form = {
        "token": page.context["token"],
        "service": [service["metadata"]["uid"] for service in (small, large)],
    }
    text = staff.post(f"/plans/{name}/adopt/", form, follow=True).text
    assert "You asked to move 1 service." in text
    assert "stays: spec.compute.cpu: The service runs with 4 vCPU" in text
    moved = tenant.until_reason(small, "CatalogPinned", "CatalogCurrent")["status"]
    assert (moved["pins"]["plan"]["revision"], moved["effectiveConfiguration"]["cpu"]) == ("2", "1")
    tenant.until(
        small,
        lambda stored: (
            "synchronous" in [member["role"] for member in stored["status"]["topology"]["members"]]
        ),
    )
    assert condition(tenant.find(small), "Ready")["status"] == "True"
    usage_query = (
        "SELECT per_hour, ended_at IS NULL FROM audit_usageinterval"
        " WHERE service_uid = ? ORDER BY started_at"
    )
    eventually(
        lambda: (
            [is_open for _, is_open in stack.query(usage_query, small["metadata"]["uid"])] == [0, 1]
        )
    )
    assert '"instance-hours": "2"' in stack.query(usage_query, small["metadata"]["uid"])[0][0]


def test_an_organizations_limit_reaches_kubectl_and_lifts_by_itself(
    ledger, console, tenant, create_service
):
    call_command("set_limits", "acme", "--services", "1", "--memory", "64Gi")
    try:
        refused = tenant.until_reason(create_service(), "Accepted", "OrganizationQuotaExceeded")
    finally:
        call_command("set_limits", "acme", "--services", "0")
    tenant.until_reason(refused, "Placed", "Placed")


@pytest.mark.long
def test_a_retained_engine_holds_its_slot(admin, tenant, new_plan, create_service):
    name, plan = new_plan(maxInstancesPerProject=1)
    tenant("delete", *object_args(tenant.until_phase(create_service(plan=name), "Ready")))
    admin.until(plan, lambda stored: stored["status"]["retainedEngines"] == {"acme-shop": 1})
    refused = tenant.until_reason(create_service(plan=name), "Accepted", "PlanQuotaExceeded")
    [record] = [
        record for record in tenant.items("deletedservices") if record["spec"]["planName"] == name
    ]
    tenant.patch(record, {"spec": {"keepEngine": False}})
    tenant.until_reason(refused, "Placed", "Placed")


@pytest.mark.long
def test_a_release_that_cannot_be_fetched_says_so_and_can_be_deleted(
    tenant, new_plan, create_service
):
    name, _ = new_plan(engineVersion="17.99")
    service = tenant.until_phase(create_service(plan=name), "Failed")
    assert "Could not download postgresql-17.99" in condition(service, "Ready")["message"]
    tenant("delete", *object_args(service), "--timeout=90s")
