import pytest

from chandlery.adapters.kube.builtin import JOB, POD, SECRET, get_api_type
from chandlery.contract.kinds import DeletedService
from chandlery.contract.names import Label
from chandlery.controller.families.registry import FAMILIES
from tests.helpers import manifests
from tests.kubernetes.environment import PROJECT
from tests.kubernetes.subject import Subject
from tests.kubernetes.test_lifecycle import CASES

_WITH_USERS = {
    case.family: case
    for case in reversed(CASES)
    if FAMILIES[case.family].workload.blueprint.usernames
}


def mentions(subject, username):
    """The objects that give the login to the engine, in the operator's terms or in a script."""
    return {
        key: item
        for key, item in subject.everything().items()
        if key[0] != POD.kind and f"'{username}'" in str(item.get("spec"))
    }


@pytest.mark.long
@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=family, marks=[pytest.mark.long] * (family != "postgresql"))
        for family, case in _WITH_USERS.items()
    ],
)
def test_a_user_is_deleted_once_the_operator_confirms_and_nothing_else_changes(env, create, case):
    named = "database" in FAMILIES[case.family].workload.blueprint.parameters["properties"]
    parameters = case.spec.get("parameters", {}) | ({"database": "shop"} if named else {})
    subject = create(case, parameters=parameters, storage={"size": "3Gi"})
    users = [env.tenant.create(manifests.user(subject.service, name)) for name in ("etl", "bi")]
    for user in users:
        env.until_reason(user, "Ready", "CredentialDelivered")
    subject.delete("Retain")
    [record] = env.admin.items(DeletedService.API, PROJECT, f"{Label.SERVICE_UID}={subject.uid}")
    sized = {
        key: item.get("spec")
        for key, item in subject.everything().items()
        if key[0] not in (JOB.kind, POD.kind, SECRET.kind) and key not in mentions(subject, "etl")
        if key not in mentions(subject, "bi") and "etl" not in key[1] and "bi" not in key[1]
    }

    for user in users:
        env.paused = True
        env.tenant.delete(get_api_type(user), user["metadata"]["name"], PROJECT)
        env.until_reason(user, "Ready", "Deleting")
        env.run_rounds(4)
        assert env.find(user), "It went before the engine had dropped its login."
        env.paused = False
        env.until(lambda user=user: env.find(user) is None)
        # The second user meets a record as format version 1 left it.
        env.admin.patch(
            DeletedService.API,
            record["metadata"]["name"],
            PROJECT,
            {"status": {"kept": None}},
            subresource="status",
        )
        env.until_matches(record, lambda stored: "kept" in stored["status"])

    retained = env.find(record)["status"]["kept"]
    assert retained["configuration"]["parameters"].get("database") == ("shop" if named else None)
    assert not [login for login in retained["credentials"] if login["role"].startswith("sql-user:")]
    now = subject.everything()
    assert {key: now[key].get("spec") for key in sized} == sized
    env.patch(record, {"spec": {"keepEngine": False}})
    env.until(lambda: subject.everything() == {})


@pytest.mark.long
def test_a_backup_restores_under_the_name_of_its_retained_engine(env, create):
    old = create(_WITH_USERS["postgresql"])
    binding = old.bind()
    login, backup = env.secret(binding), old.back_up()
    old.delete("Retain")
    status, _ = old.restore(backup, name=old.name)
    assert status["phase"] == "Succeeded", status
    new = Subject(env, old.case, env.find(old.service)).ready()
    new_login = env.secret(new.bind())
    assert all(new_login[key] != login[key] for key in ("host", "password", "ca.crt"))
    assert env.secret(binding) == login
    assert old.objects(POD)
    [record] = env.admin.items(DeletedService.API, PROJECT, f"{Label.SERVICE_UID}={old.uid}")
    env.patch(record, {"spec": {"keepEngine": False}})
    env.until(lambda: old.everything() == {})
    assert env.secret(new.bind()) == new_login
