"""Takes a service of every class, and a copy of it, through a stack restart and deletion."""

import pytest

from chandlery.adapters.tools import find_system_program
from tests.conformance.clients import CLASSES
from tests.conformance.test_lifecycle import fails
from tests.helpers import manifests
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.long]


@pytest.fixture(scope="module")
def restarted(own_stack, get_subject):
    """Gives every service a setting, a new password and a copy, then restarts the stack once."""
    for class_name, (_, client) in CLASSES.items():
        if all(map(find_system_program, client.needs)):
            subject = get_subject(class_name)
            subject.run("UpdateParameters", parameters=client.setting[0])
            subject.run("RotateCredentials")
            subject.login = subject.tenant.secret(subject.binding)
            status, subject.copy = subject.restore(
                subject.back_up(), parameters=client.restore_parameters
            )
            assert status["phase"] == "Succeeded", status
            subject.copy_login, subject.copy_words = subject.login_to(subject.copy), subject.words
    assert own_stack.stop() == 0
    assert own_stack.processes() == []
    own_stack.start("--demo")
    assert "Not ready yet" not in own_stack.output


def list_for_service(subject, kind, service):
    return subject.tenant.items(
        kind, "-l", f"services.kube-dc.com/service-uid={service['metadata']['uid']}"
    )


def is_gone(stack, service):
    return stack.processes(service["metadata"]["uid"]) == stack.files_of(service) == []


def test_data_survives_a_restart_and_each_deletion_policy_is_honoured(subject, restarted):
    client, (_, query, expected) = subject.client, subject.client.setting
    eventually(lambda: not fails(subject, client.read, subject.copy_login))
    eventually(lambda: not fails(subject, client.read, subject.login))
    subject.write("restarted")
    assert client.read(subject.login) == subject.words
    assert (client.read(subject.copy_login), client.value(subject.login, query)) == (
        subject.copy_words,
        expected,
    )

    tenant, stack = subject.tenant, subject.stack
    if subject.class_name == "valkey":  # A retained engine must be running.
        hibernate = tenant.create(manifests.operation(subject.copy, "Hibernate"))
        assert subject.finish(hibernate)["phase"] == "Succeeded"
    tenant("delete", *object_args(subject.copy), "--timeout=180s")
    assert client.read(subject.copy_login) == subject.copy_words
    record = list_for_service(subject, "deletedservices", subject.copy)[0]
    tenant.patch(record, {"spec": {"keepEngine": False}})

    tenant.patch(subject.service, {"spec": {"deletionPolicy": "SnapshotAndDelete"}})
    tenant("delete", *object_args(subject.service), "--timeout=180s")
    [final] = [
        backup
        for backup in list_for_service(subject, "servicebackups", subject.service)
        if backup["spec"]["origin"] == "Final"
    ]
    status, last = subject.restore(final)
    assert status["phase"] == "Succeeded", status
    assert client.read(subject.login_to(last)) == subject.words

    tenant.destroy(last)
    tenant.until_gone(record)
    assert all(is_gone(stack, service) for service in (subject.service, subject.copy, last))
