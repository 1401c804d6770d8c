"""The lifecycle of every plan of the example production cluster.

`fake_operators/<family>.py` gives the cases.
"""

from importlib import import_module

import pytest

from chandlery.adapters.kube.builtin import NETWORK_POLICY, POD, SECRET, VOLUME_CLAIM
from chandlery.adapters.kube.errors import ForbiddenError
from chandlery.adapters.kustomize import render_catalog
from chandlery.adapters.package_data import PRODUCTION_CLUSTER, SHIPPED_CATALOG_DIR
from chandlery.contract.kinds import DeletedService, ManagedServicePlan, ServiceBackup
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.names import Label
from chandlery.contract.rules.operations import offered_operations
from chandlery.controller.families.registry import FAMILIES
from tests.helpers import manifests
from tests.kubernetes.subject import Subject
from tests.kubernetes.world import PROJECT

CASES = [
    case
    for family in FAMILIES
    for case in import_module(f"tests.kubernetes.players.{family}").CASES
]
_KNOWN_HERE = {"Backup", "RestoreToNew", "RestoreInPlace", "RotateCredentials"}
# Enough for an operation that only looked at what it wrote to call itself done.
_TURNS_UNANSWERED = 4


@pytest.fixture(
    params=[
        pytest.param(case, id=case.plan, marks=[pytest.mark.long] * case.long) for case in CASES
    ],
)
def case(request):
    return request.param


@pytest.fixture
def subject(case, create):
    return create(case)


def offered(subject):
    plan = PlanSpec.model_validate(subject.status["pins"]["plan"])
    return {operation.type for operation in offered_operations(plan, subject.workload.blueprint)}


def run_once_answered(subject, type_, parameters):
    """Runs an operation, which must not succeed while the fake operator and kubelet are paused."""
    subject.world.paused = True
    operation = subject.begin(type_, parameters)
    subject.world.turns(_TURNS_UNANSWERED)
    status = subject.world.find(operation)["status"]
    assert "completedAt" not in status, (type_, status)
    subject.world.paused = False
    status = subject.finish(operation)
    assert status["phase"] == "Succeeded", (type_, status)
    return status


def test_every_plan_is_in_this_suite_and_ships_unpublished():
    plans = [
        ManagedServicePlan.parse(manifest)
        for manifest in render_catalog(SHIPPED_CATALOG_DIR, PRODUCTION_CLUSTER)
        if manifest["kind"] == ManagedServicePlan.API.kind
    ]
    assert {plan.name: plan.published for plan in plans} == {case.plan: False for case in CASES}


def test_it_is_ready_only_once_its_pods_are_and_delivers_its_keys(case, world):
    subject = Subject(world, case)
    world.paused = True
    world.until_reason(subject.service, "Placed", "Placed")
    world.turns(_TURNS_UNANSWERED)
    assert subject.status["phase"] == "Provisioning", subject.status
    world.paused = False
    subject.ready()
    login = world.secret(subject.bind())
    assert login.keys() == subject.case.keys | manifests.WELL_KNOWN
    assert f".{world.stage.namespace}.svc.cluster.local" in login["uri"]
    others = {key: item for key, item in subject.everything().items() if key[0] != SECRET.kind}
    assert login["password"] not in str(others) + str(subject.status)
    subject.delete()


def test_its_pods_are_under_a_policy_that_tenants_cannot_touch(subject, world):
    [policy] = subject.objects(NETWORK_POLICY)
    assert policy["spec"]["podSelector"] == {"matchLabels": {Label.SERVICE_UID: subject.uid}}
    members = {member["name"] for member in subject.status["topology"]["members"]}
    assert members
    assert members <= {pod["metadata"]["name"] for pod in subject.objects(POD)}
    with pytest.raises(ForbiddenError):
        world.tenant.delete(NETWORK_POLICY, policy["metadata"]["name"], world.stage.namespace)


@pytest.mark.long
def test_prometheus_accepts_its_queries(subject, scraped):
    container = subject.workload.main_container
    labels = f'namespace="{subject.world.stage.namespace}",container="{container}"'
    member = subject.status["topology"]["members"][0]["name"]
    scraped.write_text(f'container_memory_working_set_bytes{{{labels},pod="{member}"}} 1000\n')
    assert (
        subject.world.until(lambda: subject.history().charts.get("memory")).series[member][-1]
        == 1000
    )


def test_at_rest_nothing_is_written_and_drift_is_undone(subject, world, caplog):
    subject.ready()
    world.turns(2)
    before = subject.everything()
    caplog.set_level("INFO", "chandlery.controller")
    caplog.clear()
    world.turns(2)
    assert subject.everything() == before
    api, change = subject.case.drift
    target = subject.objects(api)[0]
    place = target["metadata"]["name"], world.stage.namespace
    world.paused = True
    # Another's write makes the controller apply the object again, to no effect.
    world.admin.patch(api, *place, {"metadata": {"annotations": {"example.com/seen": "yes"}}})
    world.turns(1)
    assert not [line for line in caplog.messages if subject.name in line]
    assert world.admin.patch(api, *place, change)["spec"] != target["spec"]
    world.until(lambda: world.admin.get(api, *place)["spec"] == target["spec"])
    assert f"/{place[0]}: Apply" in caplog.text


def test_an_object_that_another_has_claimed_freezes_it(subject, world):
    api, change = subject.case.drift
    target = subject.objects(api)[0]
    place = target["metadata"]["name"], world.stage.namespace
    world.paused = True
    claim = {"metadata": {"labels": {Label.SERVICE_UID: "another"}}}
    claimed = world.admin.patch(api, *place, change | claim)
    frozen = world.until_phase(subject.service, "Frozen")
    assert f"{api.kind} {place[0]}" in manifests.condition(frozen, "Frozen")["message"]
    assert world.admin.get(api, *place)["spec"] == claimed["spec"]
    world.patch(
        subject.service,
        {"metadata": {"annotations": {manifests.CLEAR_FROZEN: "true"}}},
        world.admin,
    )
    world.until(lambda: world.admin.get(api, *place)["spec"] == target["spec"])
    world.paused = False
    subject.ready()


def test_rotation_is_delivered_once_the_engine_has_it(subject, world):
    if "RotateCredentials" not in offered(subject):
        assert subject.request("RotateCredentials")["phase"] == "Rejected"
        return
    binding = subject.bind()
    old = world.secret(binding)["password"]
    run_once_answered(subject, "RotateCredentials", {})
    assert world.secret(binding)["password"] != old


def test_a_user_comes_and_goes(subject, world):
    user = world.tenant.create(manifests.user(subject.service, "etl", "ReadWrite"))
    if subject.workload.blueprint.usernames is None:
        world.until_reason(user, "Ready", "OperationNotSupported")
        return
    world.until_reason(user, "Ready", "CredentialDelivered")
    assert world.secret(user["metadata"]["name"])["username"].endswith("etl")
    world.patch(user, {"spec": {"access": "ReadOnly"}})
    world.until_that(user, lambda stored: stored["status"]["access"] == "ReadOnly")
    world.delete(user)
    assert world.admin.find(SECRET, user["metadata"]["name"], PROJECT) is None


def test_a_backup_passes_its_drill_and_restores_into_a_new_service(subject, world):
    if "Backup" not in offered(subject):
        assert subject.request("Backup")["phase"] == "Rejected"
        return
    name = run_once_answered(subject, "Backup", {})["result"]["backupName"]
    backup = world.admin.get(ServiceBackup.API, name, PROJECT)
    assert backup["status"]["recovery"]["format"] == subject.workload.backup_format
    volumes = subject.objects(VOLUME_CLAIM)
    assert subject.drill()["reason"] == "DrillPassed"
    world.until(lambda: subject.objects(VOLUME_CLAIM) == volumes)
    status, copy = subject.restore(backup)
    assert status["phase"] == "Succeeded", status
    copy.ready()
    login = world.secret(copy.bind())
    assert login["password"] != world.secret(subject.bind())["password"]

    copy.delete("Retain")
    assert copy.objects(POD)
    [left] = world.admin.items(DeletedService.API, PROJECT, f"{Label.SERVICE_UID}={copy.uid}")
    world.patch(left, {"spec": {"keepEngine": False}})
    world.until(lambda: copy.everything() == {})


def test_operations_need_the_operators_evidence_and_deletion_leaves_only_a_backup(subject, world):
    if backs_up := "Backup" in offered(subject):
        subject.back_up()  # A major upgrade needs one.
    assert offered(subject) - _KNOWN_HERE == subject.case.requests.keys()
    for type_, parameters in subject.case.requests.items():
        run_once_answered(subject, type_, parameters)
    subject.ready()

    subject.delete("SnapshotAndDelete" if backs_up else "Delete")
    world.until(lambda: subject.everything() == {})
    if not backs_up:
        return
    selector = f"{Label.SERVICE_UID}={subject.uid}"
    [final] = [
        backup
        for backup in world.admin.items(ServiceBackup.API, PROJECT, selector)
        if backup["spec"]["origin"] == "Final"
    ]
    status, last = subject.restore(final)
    assert status["phase"] == "Succeeded", status
    last.delete()
    [left] = world.admin.items(DeletedService.API, PROJECT, selector)
    world.patch(left, {"spec": {"keepBackups": False}})
    world.until(lambda: subject.files() + last.files() == [])
