"""The pages' commands against the real API server, whose controller reads a real MySQL."""

import json

import pytest

from chandlery.adapters.addresses import parse_networks
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import Registry, Template
from tests.helpers import mysql_server
from tests.helpers.people import Person
from tests.helpers.waiting import eventually
from tests.registry.customers import entry


@pytest.fixture
def open_form(console, tmp_path):
    admin = Person(console.users["tenant"], tmp_path)

    def load(route, *names):
        """Opens a form. The returned function submits it with changes and returns its errors."""
        where = (f"registries:{route}", "acme-shop", *names)
        initial = {item.name: item.value() or "" for item in admin.get(*where).context["form"]}

        def send(**typed):
            response = admin.post(*where, **initial | typed)
            return "" if response.status_code == 302 else response.context["form"].errors.as_text()

        return send

    return load


def test_a_registry_and_its_template_from_creation_to_deletion(
    open_form, tenant, mysql, settings, console
):
    settings.ALLOWED_NETWORKS = parse_networks([mysql.host])
    name, create = "by-form", open_form("new")
    typed = {"name": name, "engine": "mysql", "host": mysql.host, "port": mysql.port}
    typed |= {"username": "reader", "password": mysql_server.PASSWORD, "tls": "VerifyFull"}
    typed |= {"database": "saas", "table": "absent", "ca_bundle": mysql.authority.certificate}
    typed |= {"uid": "id", "host_or_url": "url", "activate": "active"}

    def secrets():
        items = tenant.items("secrets", "-n=acme-shop")
        return sorted(
            key for item in items if name in item["metadata"]["name"] for key in item["data"]
        )

    assert (create(**typed), create(**typed)) == ("", "")
    assert "already a registry" in open_form("new")(**typed)
    assert secrets() == ["ca.crt", "password"]
    stored = Registry.objects.get(name=name).manifest
    failed = tenant.until_reason(stored, "Ready", "DatabaseConnectionFailed")
    assert "doesn't exist" in failed["status"]["conditions"][0]["message"]

    edit, stale = open_form("edit", name), open_form("edit", name)
    assert "no Secret nothing" in edit(sign_in="secret", secret_name="nothing")
    assert edit(password="another", keep_bundle="false", tls="Required") == ""
    assert "Someone changed" in stale(interval="1h", tls="Required")
    assert secrets() == ["password"]

    add, app = open_form("new-template", name), f"{name}-database"
    assert (add(), add()) == ("", "")
    edit, stale = open_form("edit-template", app), open_form("edit-template", app)
    # As `kubectl get` prints it, with the controller's finalizer.
    manifest = Template.objects.get(name=app).manifest
    manifest = tenant.until(manifest, lambda stored: stored["metadata"].get("finalizers"))
    chain = [entry(f"e{n}", dependIds=[f"e{n - 1}"] * (n > 0)) for n in range(14)]

    def holding(entries):
        return json.dumps(manifest | {"spec": {"registryId": name, "configMaps": entries}})

    assert "chain of more than 12" in edit(manifest=holding(chain))
    assert edit(manifest=holding(chain[:1])) == ""
    assert "Someone changed" in stale(manifest=holding(chain[:2]))
    assert [item.id for item in Template.objects.get(name=app).resource.spec.entries] == ["e0"]

    for route, named in (("delete-template", app), ("delete", name)):
        delete = open_form(route, named)
        assert f"Type {named}" in delete(confirmation="yes")
        assert (delete(confirmation=named), delete(confirmation=named)) == ("", "")
    # Each has a finalizer, and the controller may see either deletion first.
    tenant.until_gone(stored)
    tenant.until_gone(manifest)
    assert secrets() == []
    assert "another" not in json.dumps(
        [*AuditEvent.objects.filter(outcome="done").values("detail")]
    )


def test_a_confirmation_is_refused_once_other_removals_are_held(open_form, customers, console):
    uids = [f"{customers.name}-{number}" for number in range(5)]
    customers.template()
    customers.add(*uids)
    eventually(lambda: len(customers.tenants()) == 5)
    customers.change("active = '0'", *uids[:4])
    customers.until(lambda status: "heldRemovals" in status)
    console.catch_up()
    confirm = open_form("held", customers.name)
    customers.change("active = '0'", uids[4])
    customers.until(lambda status: status["heldRemovals"]["count"] == 5)
    assert "have changed" in confirm(confirmation=customers.name)
    assert len(customers.tenants()) == 5
    assert open_form("held", customers.name)(confirmation=customers.name) == ""
    eventually(lambda: customers.tenants() == [])
