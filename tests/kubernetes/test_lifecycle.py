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
from tests.kubernetes.environment import PROJECT
from tests.kubernetes.subject import Subject

CASES = [
    case
    for family in FAMILIES
    for case in import_module(f"tests.kubernetes.fake_operators.{family}").CASES
]
_BUILT_IN_OPERATIONS = {"Backup", "RestoreToNew", "RestoreInPlace", "RotateCredentials"}
# Enough for an operation that only looked at what it wrote to call itself done.
_PAUSED_ROUNDS = 4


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


def offered_types(subject):
    plan = PlanSpec.model_validate(subject.status["pins"]["plan"])
    return {operation.type for operation in offered_operations(plan, subject.workload.blueprint)}


def run_after_pause(subject, type_, parameters):
    """Runs an operation, which must not succeed while the fake operator and kubelet are paused."""
    subject.env.paused = True
    operation = subject.begin(type_, parameters)
    subject.env.run_rounds(_PAUSED_ROUNDS)
    status = subject.env.find(operation)["status"]
    assert "completedAt" not in status, (type_, status)
    subject.env.paused = False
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


def test_it_is_ready_only_once_its_pods_are_and_delivers_its_keys(case, env):
    subject = Subject(env, case)
    env.paused = True
    env.until_reason(subject.service, "Placed", "Placed")
    env.run_rounds(_PAUSED_ROUNDS)
    assert subject.status["phase"] == "Provisioning", subject.status
    env.paused = False
    subject.ready()
    login = env.secret(subject.bind())
    assert login.keys() == subject.case.keys | manifests.WELL_KNOWN_KEYS
    assert f".{env.simulator.namespace}.svc.cluster.local" in login["uri"]
    others = {key: item for key, item in subject.everything().items() if key[0] != SECRET.kind}
    assert login["password"] not in str(others) + str(subject.status)
    subject.delete()


def test_its_pods_are_under_a_policy_that_tenants_cannot_touch(subject, env):
    [policy] = subject.objects(NETWORK_POLICY)
    assert policy["spec"]["podSelector"] == {"matchLabels": {Label.SERVICE_UID: subject.uid}}
    members = {member["name"] for member in subject.status["topology"]["members"]}
    assert members
    assert members <= {pod["metadata"]["name"] for pod in subject.objects(POD)}
    with pytest.raises(ForbiddenError):
        env.tenant.delete(NETWORK_POLICY, policy["metadata"]["name"], env.simulator.namespace)


@pytest.mark.long
def test_prometheus_accepts_its_queries(subject, metrics_file):
    container = subject.workload.main_container
    labels = f'namespace="{subject.env.simulator.namespace}",container="{container}"'
    member = subject.status["topology"]["members"][0]["name"]
    metrics_file.write_text(f'container_memory_working_set_bytes{{{labels},pod="{member}"}} 1000\n')
    assert (
        subject.env.until(lambda: subject.history().charts.get("memory")).series[member][-1] == 1000
    )


def test_at_rest_nothing_is_written_and_drift_is_undone(subject, env, caplog):
    subject.ready()
    env.run_rounds(2)
    before = subject.everything()
    caplog.set_level("INFO", "chandlery.controller")
    caplog.clear()
    env.run_rounds(2)
    assert subject.everything() == before
    api, change = subject.case.drift
    target = subject.objects(api)[0]
    place = target["metadata"]["name"], env.simulator.namespace
    env.paused = True
    # Another's write makes the controller apply the object again, to no effect.
    env.admin.patch(api, *place, {"metadata": {"annotations": {"example.com/seen": "yes"}}})
    env.run_rounds(1)
    assert not [line for line in caplog.messages if subject.name in line]
    assert env.admin.patch(api, *place, change)["spec"] != target["spec"]
    env.until(lambda: env.admin.get(api, *place)["spec"] == target["spec"])
    # The decision log is written when the reconcile ends.
    env.until(lambda: f"/{place[0]}: Apply" in caplog.text)


def test_an_object_that_another_has_claimed_freezes_it(subject, env):
    api, change = subject.case.drift
    target = subject.objects(api)[0]
    place = target["metadata"]["name"], env.simulator.namespace
    env.paused = True
    claim = {"metadata": {"labels": {Label.SERVICE_UID: "another"}}}
    claimed = env.admin.patch(api, *place, change | claim)
    frozen = env.until_phase(subject.service, "Frozen")
    assert f"{api.kind} {place[0]}" in manifests.condition(frozen, "Frozen")["message"]
    assert env.admin.get(api, *place)["spec"] == claimed["spec"]
    env.patch(
        subject.service,
        {"metadata": {"annotations": {manifests.CLEAR_FROZEN: "true"}}},
        env.admin,
    )
    env.until(lambda: env.admin.get(api, *place)["spec"] == target["spec"])
    env.paused = False
    subject.ready()


def test_rotation_is_delivered_once_the_engine_has_it(subject, env):
    if "RotateCredentials" not in offered_types(subject):
        assert subject.request("RotateCredentials")["phase"] == "Rejected"
        return
    binding = subject.bind()
    old = env.secret(binding)["password"]
    run_after_pause(subject, "RotateCredentials", {})
    assert env.secret(binding)["password"] != old


def test_a_user_is_created_changed_and_deleted(subject, env):
    user = env.tenant.create(manifests.user(subject.service, "etl", "ReadWrite"))
    if subject.workload.blueprint.usernames is None:
        env.until_reason(user, "Ready", "OperationNotSupported")
        return
    env.until_reason(user, "Ready", "CredentialDelivered")
    assert env.secret(user["metadata"]["name"])["username"].endswith("etl")
    env.patch(user, {"spec": {"access": "ReadOnly"}})
    env.until_matches(user, lambda stored: stored["status"]["access"] == "ReadOnly")
    env.delete(user)
    assert env.admin.find(SECRET, user["metadata"]["name"], PROJECT) is None


def test_a_backup_passes_its_drill_and_restores_into_a_new_service(subject, env):
    if "Backup" not in offered_types(subject):
        assert subject.request("Backup")["phase"] == "Rejected"
        return
    name = run_after_pause(subject, "Backup", {})["result"]["backupName"]
    backup = env.admin.get(ServiceBackup.API, name, PROJECT)
    assert backup["status"]["recovery"]["format"] == subject.workload.backup_format
    volumes = subject.objects(VOLUME_CLAIM)
    assert subject.drill()["reason"] == "DrillPassed"
    env.until(lambda: subject.objects(VOLUME_CLAIM) == volumes)
    status, copy = subject.restore(backup)
    assert status["phase"] == "Succeeded", status
    copy.ready()
    login = env.secret(copy.bind())
    assert login["password"] != env.secret(subject.bind())["password"]

    copy.delete("Retain")
    assert copy.objects(POD)
    [left] = env.admin.items(DeletedService.API, PROJECT, f"{Label.SERVICE_UID}={copy.uid}")
    env.patch(left, {"spec": {"keepEngine": False}})
    env.until(lambda: copy.everything() == {})


def test_operations_wait_for_the_operator_and_deletion_leaves_only_a_backup(subject, env):
    if backs_up := "Backup" in offered_types(subject):
        subject.back_up()  # A major upgrade needs one.
    assert offered_types(subject) - _BUILT_IN_OPERATIONS == subject.case.requests.keys()
    for type_, parameters in subject.case.requests.items():
        run_after_pause(subject, type_, parameters)
    subject.ready()

    subject.delete("SnapshotAndDelete" if backs_up else "Delete")
    env.until(lambda: subject.everything() == {})
    if not backs_up:
        return
    selector = f"{Label.SERVICE_UID}={subject.uid}"
    [final] = [
        backup
        for backup in env.admin.items(ServiceBackup.API, PROJECT, selector)
        if backup["spec"]["origin"] == "Final"
    ]
    status, last = subject.restore(final)
    assert status["phase"] == "Succeeded", status
    last.delete()
    [left] = env.admin.items(DeletedService.API, PROJECT, selector)
    env.patch(left, {"spec": {"keepBackups": False}})
    env.until(lambda: subject.files() + last.files() == [])
