"""Restoring and deleting as users do it, on real engines."""

import json

import pytest
from playwright.sync_api import expect

from chandlery.adapters.tools import find_system_program
from tests.cli.client.test_end_to_end import Terminal
from tests.conformance.clients import CLASSES
from tests.controller.test_backups_and_deletion import deleted_service_record
from tests.helpers import manifests
from tests.helpers.kubectl import merge_patch_args, object_args
from tests.helpers.waiting import eventually

VALKEY = CLASSES["valkey"][1]


@pytest.fixture
def cli(stack, tmp_path):
    return Terminal(stack, "tenant", tmp_path)


@pytest.fixture
def names(admin):
    """Generates service names, and removes their services and retained engines afterwards."""
    names = []
    yield lambda stem: names.append(manifests.unique(stem)) or names[-1]
    for name in names:
        admin.destroy(manifests.service(name))
    for record in admin.items("deletedservices", "-n", "acme-shop"):
        if record["spec"]["serviceRef"]["name"] in names:
            admin.patch(record, {"spec": {"keepEngine": False}})


def as_json(cli, *arguments):
    return json.loads(cli(*arguments, "-o", "json"))


def is_refused(client, login):
    with pytest.raises(client.errors):
        client.read(login)
    return True


@pytest.mark.long
def test_a_cache_keeps_its_size_and_settings_through_restores_and_deletions(cli, tenant, names):
    source, copy = names("cache"), names("pr")
    cli(
        "create", source, "--plan=valkey-development", "--memory=1Gi", "--set=databases=4", "--wait"
    )
    settings = {"maxmemory-policy": "allkeys-lru", "maxmemory": "200mb"}
    pairs = (f"parameters.{key}={value}" for key, value in settings.items())
    cli("operate", source, "update-parameters", *pairs, "--wait")
    with VALKEY.session(as_json(cli, "env", source)) as run:
        run(f"SETRANGE large {40 * 2**20} x")  # It compresses to almost nothing.
    cli("operate", source, "backup", "--wait")

    restore = ("restore-to-new", f"name={copy}", "--wait")
    cli("operate", source, *restore, "parameters.settings.maxmemory=20mb", exits=6)
    assert "RestoreTargetTooSmall" in cli.stderr
    assert "parameters.settings.maxmemory: 20mb is too small" in cli.stderr
    assert "allkeys-lru" in cli("operate", source, *restore)
    restored = as_json(cli, "describe", copy)
    configuration = restored["configuration"]
    assert (configuration["memory"], configuration["settings"]) == ("1Gi", settings)
    assert (configuration["parameters"]["databases"], restored["deletionPolicy"]) == (
        4,
        "SnapshotAndDelete",
    )

    old = as_json(cli, "env", copy)
    VALKEY.write(old, "last")
    cli("delete", copy, "--yes", "--wait")
    assert f"{copy} is deleted" in cli.stderr
    assert is_refused(VALKEY, old)

    cli("operate", copy, *restore, "compute.memory=512Mi", "reset=settings.maxmemory")
    new, configuration = as_json(cli, "env", copy), as_json(cli, "describe", copy)["configuration"]
    assert (configuration["memory"], configuration["settings"]) == (
        "512Mi",
        {"maxmemory-policy": "allkeys-lru"},
    )
    assert VALKEY.read(new) == ["last"]
    assert new["password"] != old["password"]

    stored = tenant.find(manifests.service(source))
    backup = tenant.named("servicebackup", stored["status"]["lastBackup"]["name"])
    target = {key: stored["spec"][key] for key in ("planRef", "placement", "connectivity")}
    target |= {"name": names("small"), "engineVersion": configuration["engineVersion"]}
    request = {
        "backupRef": {key: backup["metadata"][key] for key in ("name", "uid")},
        "target": target | {"parameters": {"settings": {"maxmemory": "20mb"}}},
    }
    operation = tenant.create(manifests.operation(stored, "RestoreToNew", restore=request))
    assert tenant.until_phase(operation, "Rejected")["status"]["reason"] == "RestoreTargetTooSmall"
    assert tenant.find(manifests.service(target["name"])) is None


@pytest.mark.long
def test_a_full_cache_restores_at_its_own_size(cli, names):
    source, copy = names("full"), names("copy")
    settings = ("--set=settings.maxmemory=24mb", "--set=settings.maxmemory-policy=allkeys-lru")
    cli("create", source, "--plan=valkey-development", *settings, "--wait")
    with VALKEY.session(login := as_json(cli, "env", source)) as run:
        for batch in range(60):
            run("MSET " + " ".join(f"k{batch}-{n} {n:060x}" for n in range(5000)))
    assert VALKEY.value(login, "evicted_keys") != "0"
    cli("operate", source, "backup", "--wait")
    cli("operate", source, "restore-to-new", f"name={copy}", "--wait")
    assert VALKEY.execute(as_json(cli, "env", copy), "SET new key", "DBSIZE") > 150_000


@pytest.mark.long
def test_a_retained_engine_stays_reachable_while_its_name_is_reused(
    cli, stack, tenant, browser, names
):
    name = names("pr")
    order = ("create", name, "--plan=valkey-development", "--wait")
    uid = as_json(cli, *order, "--on-delete=retain")["uid"]
    old = as_json(cli, "env", name)
    VALKEY.write(old, "backed-up")
    cli("operate", name, "backup", "--wait")
    VALKEY.write(old, "later")
    old_reader = as_json(cli, "env", name, "--role=read-only")

    cli("delete", name, "--yes", "--wait")
    assert "still running" in cli.stderr
    assert "deleted" not in cli.stderr
    eventually(lambda: [row for row in as_json(cli, "list") if row["state"] == "Retained"])
    cli("delete", name, "--yes", exits=5)
    assert as_json(cli, "env", name) == old

    page = browser.sign_in(stack, "tenant")
    page.goto(f"/p/acme-shop/services/{name}/")
    expect(page.locator("#status")).to_have_text("Retained")
    page.get_by_role("button", name="Reveal password").click()
    expect(page.locator("#connect-password")).to_have_text(old["password"])
    page.get_by_role("link", name="Restore a backup…").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value(name)
    page.get_by_label("Production").check()
    expect(page.get_by_label("Members")).to_have_value("3")
    page.get_by_label("Dev").check()
    expect(page.get_by_label("Members")).to_have_value("1")
    page.get_by_label("Memory", exact=True).fill("1.5")
    expect(page.locator("#preview")).to_contain_text("1.5 GiB")
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.locator("#status")).to_have_text("Succeeded")
    browser.close_pages()

    assert as_json(cli, "describe", name, "--wait")["configuration"]["memory"] == "1536Mi"
    new, new_reader = as_json(cli, "env", name), as_json(cli, "env", name, "--role=read-only")
    assert VALKEY.read(new) == VALKEY.read(new_reader) == ["backed-up"]
    assert VALKEY.read(old) == VALKEY.read(old_reader) == ["backed-up", "later"]
    assert is_refused(VALKEY, new | {"uri": new["uri"].replace(new["password"], old["password"])})
    assert is_refused(VALKEY, old | {"uri": old["uri"].replace(old["password"], new["password"])})

    tenant("delete", "servicebinding", f"{name}-default", "-n", "acme-shop")
    eventually(lambda: f"{name}-default\n" not in tenant("get", "secrets", "-o", "name"))
    assert as_json(cli, "env", uid, "--role=default")["password"] == old["password"]
    cli("delete", uid, "--policy=delete", "--yes", "--wait")
    assert is_refused(VALKEY, old)
    assert VALKEY.read(new) == ["backed-up"]


# ClickHouse has no users on the local plane.
_LONG = ("valkey", "valkey-ha", "mysql", "mariadb")


@pytest.mark.parametrize(
    "class_name", ["postgresql", *(pytest.param(name, marks=pytest.mark.long) for name in _LONG)]
)
def test_deleting_a_retained_engines_user_ends_its_login(stack, tenant, admin, class_name):
    plan, client = CLASSES[class_name]
    if not all(map(find_system_program, client.needs)):
        pytest.skip(f"This system has no {client.needs[0]}.")
    parameters = {"database": "other_name"} if "database" in client.restore_parameters else {}
    service = manifests.service(manifests.unique("kept"), plan, parameters=parameters)
    service["spec"]["classRef"]["name"] = class_name
    service = tenant.create(service)
    tenant("wait", *object_args(service), "--for=condition=Ready", "--timeout=300s")
    owner = tenant.credential(service, client.roles[0])
    client.prepare(owner)
    client.write(owner, "first")
    users = [tenant.create(manifests.user(service, name)) for name in ("etl", "bi", "stays")]
    etl, bi, stays = (tenant.secret(user["metadata"]["name"]) for user in users)
    tenant("delete", *object_args(service), "--timeout=180s")
    record = deleted_service_record(tenant, service)
    try:
        with client.session(etl) as run:
            run(client.ping)
            tenant("delete", *object_args(users[0]), "--timeout=120s")
            with pytest.raises(client.errors):
                run(client.ping)
        assert is_refused(client, etl)
        eventually(lambda: tenant.named("secret", users[0]["metadata"]["name"]) is None)

        # As format version 1 left it: a record with no description, and a login with no user.
        admin(
            "patch",
            *object_args(record),
            "--subresource=status",
            *merge_patch_args({"status": {"kept": None}}),
        )
        admin.patch(users[1], {"metadata": {"finalizers": None}})
        tenant("delete", *object_args(users[1]))

        def logins_in(stored):
            return {login["username"] for login in stored["status"]["kept"]["credentials"]}

        tenant.until(
            record, lambda stored: "kept" in stored["status"] and "bi" not in logins_in(stored)
        )
        assert is_refused(client, bi)
        client.write(owner, "second")
        eventually(lambda: client.read(stays) == ["first", "second"])
    finally:
        tenant.patch(record, {"spec": {"keepEngine": False}})
