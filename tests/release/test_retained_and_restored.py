"""The release's retained engines and backups behave like today's."""

import json

import pytest

from tests.cli.client.test_end_to_end import Terminal
from tests.helpers import manifests
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually
from tests.release.old_home import RETAINED_CLASSES
from tests.release.test_stored_data import try_read

pytestmark = pytest.mark.slow


@pytest.fixture
def cli(upgraded, tmp_path):
    return Terminal(upgraded.stack, "tenant", tmp_path, upgraded.tokens["tenant"])


@pytest.mark.parametrize("class_name", RETAINED_CLASSES)
def test_a_retained_engine_loses_the_logins_of_deleted_users(upgraded, class_name):
    retained = upgraded.retained_by_class[class_name]
    subject = retained.subject
    eventually(lambda: try_read(subject, retained.login))
    eventually(lambda: try_read(subject, retained.former_login) is None)
    assert try_read(subject, retained.login) == ["first"]
    upgraded.tenant("delete", *object_args(retained.user), "--timeout=120s")
    assert try_read(subject, retained.login) is None
    assert try_read(subject, subject.login) == ["first"]


@pytest.mark.parametrize("class_name", RETAINED_CLASSES)
def test_a_retained_engine_is_listed_with_its_credential(upgraded, cli, class_name):
    retained = upgraded.retained_by_class[class_name].subject

    def states():
        return {row["name"]: row["state"] for row in json.loads(cli("list", "-o", "json"))}

    eventually(lambda: states().get(retained.name) == "Retained")
    eventually(lambda: "Connection" in cli("describe", retained.name))
    assert json.loads(cli("env", retained.name, "-o", "json")) == retained.login


def test_a_restore_carries_the_settings_that_an_old_backup_recorded(upgraded, cli):
    source, name = upgraded.subjects["valkey"], manifests.unique("copy")
    backup = upgraded.backups["valkey"]["metadata"]["name"]
    cli("operate", source.name, "restore-to-new", f"name={name}", f"backup={backup}", "--wait")
    login = json.loads(cli("env", name, "-o", "json"))
    assert source.client.value(login, "maxmemory_policy") == "allkeys-lru"
    upgraded.tenant.destroy(manifests.service(name))
