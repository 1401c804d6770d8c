"""The forms of the Users & access tab, at the real API server."""

from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import Binding, CredentialPolicy
from services.commands.access import access_object_version
from tests.helpers import workloads
from tests.helpers.concurrency import run_concurrently
from tests.helpers.postgres import psql

TAB = "/p/acme-shop/services/ledger/access"


def test_a_binding_is_added_for_an_endpoint_and_removed_with_its_secret(console, tenant, ledger):
    console.catch_up()
    client = console.client("tenant")
    form = {"seen": ledger["metadata"]["uid"], "role": "readonly", "endpoint": "read-only"}
    assert "is taken" in client.post(f"{TAB}/binding/new/", form | {"name": "ledger-owner"}).text
    assert "lowercase" in client.post(f"{TAB}/binding/new/", form | {"name": "My Reports"}).text
    client.post(f"{TAB}/binding/new/", form | {"name": "reports"})
    assert psql(tenant.secret("reports"), "SELECT user, pg_is_in_recovery()") == "readonly|t"
    version = access_object_version(Binding.objects.get(name="reports"))
    client.post(f"{TAB}/binding/reports/remove/", {"seen": version})
    tenant.until_gone({"kind": "Secret", "metadata": {"name": "reports", "namespace": "acme-shop"}})


def test_a_binding_is_given_a_workload_and_transforms_and_then_loses_them(
    console, admin, tenant, ledger
):
    console.catch_up()
    shop, client = admin.create(workloads.workload("StatefulSet")), console.client("tenant")
    name = shop["metadata"]["name"]
    form = {"seen": ledger["metadata"]["uid"], "role": "owner", "endpoint": "read-write"}
    use = {
        "workload": name,
        "kind": "StatefulSet",
        "containers": "web, migrate",
        "directory": "db",
        "env": "PGUSER=login",
        "transforms": "- renameKey: {from: username, to: login}\n",
    }
    client.post(f"{TAB}/binding/new/", form | use | {"name": "mounted"})
    row = Binding.objects.get(name="mounted")
    tenant.until_reason(row.manifest, "Ready", "CredentialDelivered")
    assert workloads.mounted_secrets(admin.find(shop)["spec"]["template"], "web") == {
        "/bindings/db": "mounted"
    }
    assert tenant.secret("mounted")["login"] == "app"
    assert f"For the StatefulSet {name}" in client.get(f"{TAB}/").text
    edit_form = client.get(edit := f"{TAB}/binding/mounted/edit/").context["form"]
    assert {key: edit_form[key].value() for key in use} == use

    client.post(edit, {"seen": access_object_version(row), "workload": name, "kind": "StatefulSet"})
    admin.until(
        shop,
        lambda s: "/etc/creds/mounted" in workloads.mounted_secrets(s["spec"]["template"], "jobs"),
    )
    assert "login" not in tenant.secret("mounted")
    client.post(edit, {"seen": access_object_version(Binding.objects.get(name="mounted"))})
    admin.until(shop, lambda stored: stored["spec"] == shop["spec"])
    admin("delete", "statefulset/" + name, "servicebinding/mounted", "--namespace=acme-shop")


_MISTAKES = [
    ({"workload": "My Shop"}, "workload", "lowercase"),
    ({"directory": "db"}, "workload", "need a workload"),
    ({"workload": "shop", "directory": "../etc"}, "directory", "lowercase"),
    ({"workload": "shop", "env": "PGHOST"}, "env", "NAME=key"),
    ({"workload": "shop", "env": "A=host, A=port"}, "env", "once"),
    ({"transforms": "- removeKey: {key"}, "transforms", "Line 1"),
    ({"transforms": "removeKey: {key: uri}"}, "transforms", "one list"),
    ({"transforms": "- dropKey: {key: uri}"}, "transforms", "Step 1, dropKey"),
    ({"transforms": "- addKey: {key: a, jsonPathExpression: '{..a}'}"}, "transforms", "only names"),
]


def test_a_mistake_in_a_bindings_use_is_shown_on_its_field(console, ledger):
    console.catch_up()
    client = console.client("tenant")
    form = {
        "seen": ledger["metadata"]["uid"],
        "name": "x",
        "role": "owner",
        "endpoint": "read-write",
    }
    for typed, field, cause in _MISTAKES:
        response = client.post(f"{TAB}/binding/new/", form | typed)
        assert cause in response.context["form"].errors[field][0]
        assert ('class="folded" open' in response.text) == (typed.keys() != {"workload"})


def test_a_policy_is_made_once_and_a_stale_form_changes_nothing(console, tenant, ledger):
    console.catch_up()
    client = console.client("tenant")
    form = {"seen": ledger["metadata"]["uid"], "role": "readonly", "days": "7"}
    senders = [console.client("tenant") for _ in range(2)]
    responses = run_concurrently(*(lambda c=c: c.post(f"{TAB}/policy/new/", form) for c in senders))
    assert [response.status_code for response in responses] == [302, 302]
    [row] = CredentialPolicy.objects.filter(service_name="ledger")
    assert "already rotates" in client.post(f"{TAB}/policy/new/", form | {"days": "8"}).text
    superuser = form | {"role": "existing", "username": "postgres"}
    assert "not a login that you created" in client.post(f"{TAB}/policy/new/", superuser).text

    edit = {"seen": access_object_version(row), "paused": "true", "days": ""}
    client.post(f"{TAB}/policy/{row.name}/edit/", edit)
    spec = tenant.find(row.manifest)["spec"]
    assert (spec["paused"], spec["rotationIntervalSeconds"]) == (True, 7 * 86400)
    assert "after you opened it" in client.post(f"{TAB}/policy/{row.name}/remove/", edit).text
    client.post(
        f"{TAB}/policy/{row.name}/remove/",
        {"seen": access_object_version(CredentialPolicy.objects.get(uid=row.uid))},
    )
    assert tenant.find(row.manifest) is None
    assert AuditEvent.objects.filter(action="policy.delete", outcome="done").count() == 1


def test_a_user_whose_name_cannot_work_is_refused_on_the_field(console, ledger):
    console.catch_up()
    for name, cause in (
        ("app", "already has a login"),
        ("Bob Smith", "lowercase"),
        ("public", "reserved"),
    ):
        form = {"seen": ledger["metadata"]["uid"], "username": name, "access": "ReadOnly"}
        response = console.client("tenant").post(f"{TAB}/user/new/", form)
        assert cause in response.context["form"].errors["username"][0]
        assert f'name="username" value="{name}"' in response.text
