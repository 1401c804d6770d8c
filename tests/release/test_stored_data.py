"""What users stored with the release opens whole under today's code."""

from datetime import UTC, datetime, timedelta

import pytest
import urllib3
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.brokers.registration import create_binding
from tests.conformance.clients import CLASSES
from tests.helpers import manifests
from tests.helpers.authentication import totp_code
from tests.helpers.kubectl import Kubectl, object_args
from tests.helpers.postgres import psql, walsenders
from tests.helpers.waiting import eventually
from tests.operations.test_restoring import SELECT_WORDS
from tests.release.old_home import AUDIT, SCHEMAS, backup_of

pytestmark = pytest.mark.slow


def try_read(subject, login):
    """Returns None while the engine refuses the login or does not answer."""
    try:
        return subject.client.read(login)
    except subject.client.errors:
        return None


def assert_restores(upgraded, subject, backup, words):
    status, copy = subject.restore(backup, parameters=subject.client.restore_parameters)
    assert status["phase"] == "Succeeded", status
    login = subject.login_to(copy)
    assert subject.client.read(login) == words
    query = SCHEMAS[subject.family][1]
    assert subject.client.execute(login, query) == upgraded.query_results[subject.class_name]
    subject.tenant.destroy(copy)


@pytest.fixture(params=CLASSES)
def subject(request, upgraded):
    return upgraded.ready(request.param)


def test_every_service_is_back_when_the_stack_says_that_it_is_ready(upgraded):
    assert "Not ready yet" not in upgraded.stack.output


def test_the_audit_record_is_complete(upgraded):
    assert len(upgraded.audit) > 50
    assert upgraded.stack.query(AUDIT)[: len(upgraded.audit)] == upgraded.audit


def test_old_passwords_read_the_rows_and_settings_of_before(upgraded, subject):
    client, (_, setting, expected) = subject.client, subject.client.setting
    assert upgraded.tenant.secret(subject.binding)["password"] == subject.login["password"]
    assert client.read(subject.login) == ["first", "later"]
    answer = client.execute(subject.login, SCHEMAS[subject.family][1])
    assert answer
    assert answer == upgraded.query_results[subject.class_name]
    assert client.value(subject.login, setting) == expected
    if subject.class_name in upgraded.users:
        assert client.read(upgraded.users[subject.class_name][1]) == ["first", "later"]


def test_an_old_backup_restores(upgraded, subject):
    assert_restores(upgraded, subject, upgraded.backups[subject.class_name], ["first"])


@pytest.mark.long
def test_an_old_service_is_backed_up_and_restored_by_todays_means(upgraded, subject):
    assert_restores(upgraded, subject, backup_of(subject), ["first", "later"])


def recover_ledger(upgraded, target_time, query):
    """Restores the release's backup up to a time, and returns the answer to a query."""
    copy = manifests.service(manifests.unique("copy"))
    spec = {key: copy["spec"][key] for key in ("planRef", "placement", "connectivity")}
    request = {
        "backupRef": {key: upgraded.ledger_backup["metadata"][key] for key in ("name", "uid")},
        "target": spec | {"name": copy["metadata"]["name"], "engineVersion": "17.10"},
        "targetTime": target_time.isoformat(),
    }
    operation = manifests.operation(upgraded.ledger.service, "RestoreToNew", restore=request)
    status = upgraded.ledger.finish(upgraded.tenant.create(operation))
    assert status["phase"] == "Succeeded", status
    login = upgraded.tenant.credential(upgraded.tenant.find(copy))
    answer = psql(login, query)
    upgraded.tenant.destroy(copy)
    return answer


def test_the_old_archive_recovers_to_a_point_in_time(upgraded):
    assert recover_ledger(upgraded, upgraded.target_time, SELECT_WORDS) == "before earlier"


def test_an_old_backup_recovers_to_a_time_after_the_upgrade(upgraded):
    ledger = upgraded.ledger
    upgraded.tenant.until_phase(ledger.service, "Ready")
    ledger.sql("CREATE TABLE upgraded AS SELECT 'wanted' AS word")
    target_time = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=2)
    eventually(lambda: datetime.now(UTC) > target_time)
    ledger.sql("INSERT INTO upgraded VALUES ('unwanted')")
    query = SELECT_WORDS.replace("kept", "(TABLE kept UNION TABLE upgraded) AS words")
    assert recover_ledger(upgraded, target_time, query) == "before earlier later wanted"
    [archive] = upgraded.stack.files_of(ledger.service, "archives")
    assert list(archive.glob("first/*.gz"))
    assert list(archive.glob("first/wals/*/*"))


def test_the_waiting_request_is_approved_with_an_old_token_and_runs(upgraded):
    ledger, name = upgraded.ledger, upgraded.waiting["metadata"]["name"]
    assert upgraded.tenant.find(upgraded.waiting)["status"]["phase"] == "AwaitingApproval"
    upgraded.tenant.until_phase(ledger.service, "Ready")
    login = {"CHANDLERY_URL": upgraded.stack.url, "CHANDLERY_TOKEN": upgraded.tokens["provider"]}
    result = upgraded.stack.run("approvals", "approve", f"acme-shop/{name}", "--wait", **login)
    assert result.returncode == 0, result.stderr
    assert (walsenders(ledger.login), ledger.sql(SELECT_WORDS)) == (3, "before earlier later")


def test_a_hibernated_service_resumes(upgraded):
    cache = upgraded.hibernated
    assert cache.status["phase"] == "Hibernated"
    cache.run("Resume")
    assert cache.client.read(cache.login) == ["first"]


def test_a_deleted_services_final_backup_restores(upgraded):
    cache = upgraded.deleted
    selector = f"services.kube-dc.com/service-uid={cache.service['metadata']['uid']}"
    [final] = [
        backup
        for backup in upgraded.tenant.items("servicebackups", "-l", selector)
        if backup["spec"]["origin"] == "Final"
    ]
    status, copy = cache.restore(final)
    assert status["phase"] == "Succeeded", status
    assert cache.client.read(cache.login_to(copy)) == ["first"]
    upgraded.tenant.destroy(copy)


def test_a_retained_engine_still_serves(upgraded):
    assert eventually(lambda: try_read(upgraded.retained, upgraded.retained.login)) == ["first"]


@pytest.mark.parametrize("holder", ["tenant", "project"])
def test_an_old_token_opens_the_api(upgraded, holder):
    answer = urllib3.request(
        "GET",
        f"{upgraded.stack.url}/api/v1/projects/acme-shop/services/{upgraded.ledger.name}",
        headers={"Authorization": f"Bearer {upgraded.tokens[holder]}"},
    )
    assert (answer.status, answer.json()["plan"]) == (200, "postgresql-platform-ha")


def test_an_old_kubeconfig_opens_the_cluster(upgraded):
    developer = Kubectl(upgraded.kubeconfig, upgraded.stack.folder / "kubectl")
    assert upgraded.ledger.name in developer("get", *object_args(upgraded.ledger.service))


def test_people_sign_in_with_their_passwords_and_second_factors(upgraded, browser):
    url, viewer = upgraded.stack.url, upgraded.accounts["viewer"]
    pages = [browser.sign_in_at(url, upgraded.developer)]
    for code in (totp_code(upgraded.totp_key, steps_ahead=1), upgraded.recovery_code):
        pages.append(page := browser.sign_in_at(url, viewer))
        page.get_by_label("Code", exact=True).fill(code)
        page.keyboard.press("Enter")
    for page in pages:
        expect(page.get_by_role("link", name=upgraded.ledger.name, exact=True)).to_be_visible()
    browser.close_pages()


def test_an_old_webhook_is_called_and_signed_with_its_old_secret(upgraded):
    calls = upgraded.receiver.calls
    before, cache = len(calls), upgraded.subjects["valkey"]
    operation = cache.tenant.create(manifests.operation(cache.service, "Backup"))
    name = operation["metadata"]["name"].encode()
    call, *_ = eventually(lambda: [call for call in calls[before:] if name in call.body])
    assert call.path == "/hook"
    assert Webhook(upgraded.webhook_secret).verify(call.body, call.headers) == call.json


def test_an_old_broker_is_still_trusted_and_its_service_binds(upgraded):
    upgraded.registration.relist()
    binding = upgraded.queue_binding["metadata"]["name"]
    assert upgraded.tenant.secret(binding) == upgraded.queue_secret
    _, secret = create_binding(upgraded.tenant, upgraded.queue)
    bindings = upgraded.registration.instance(upgraded.queue).bindings.values()
    assert {binding["password"] for binding in bindings} == {
        secret["password"],
        upgraded.queue_secret["password"],
    }


def test_an_old_registry_keeps_its_objects_and_reads_new_rows(upgraded):
    upgraded.customers.add("elm")
    assert eventually(lambda: upgraded.admin.named("configmap", "elm-settings"))
    current = upgraded.admin.named("configmap", "oak-settings")
    assert current["metadata"]["uid"] == upgraded.settings["metadata"]["uid"]
