"""The forms of the Users & access tab, at the real API server."""

from audit.models import Event
from mirror.models import Binding, Policy
from services.commands.access import version_of
from tests.support.postgres import psql
from tests.support.together import together

TAB = "/p/acme-shop/services/ledger/access"


def test_a_binding_is_added_for_an_endpoint_and_removed_with_its_secret(console, tenant, ledger):
    console.catch_up()
    client = console.client("tenant")
    form = {"seen": ledger["metadata"]["uid"], "role": "readonly", "endpoint": "read-only"}
    assert "is taken" in client.post(f"{TAB}/binding/new/", form | {"name": "ledger-owner"}).text
    assert "lowercase" in client.post(f"{TAB}/binding/new/", form | {"name": "My Reports"}).text
    client.post(f"{TAB}/binding/new/", form | {"name": "reports"})
    assert psql(tenant.secret("reports"), "SELECT user, pg_is_in_recovery()") == "readonly|t"
    seen = version_of(Binding.objects.get(name="reports"))
    client.post(f"{TAB}/binding/reports/remove/", {"seen": seen})
    tenant.until_gone({"kind": "Secret", "metadata": {"name": "reports", "namespace": "acme-shop"}})


def test_a_policy_is_made_once_and_a_stale_form_changes_nothing(console, tenant, ledger):
    console.catch_up()
    client = console.client("tenant")
    form = {"seen": ledger["metadata"]["uid"], "role": "readonly", "days": "7"}
    senders = [console.client("tenant") for _ in range(2)]
    sent = together(*(lambda c=c: c.post(f"{TAB}/policy/new/", form) for c in senders))
    assert [each.status_code for each in sent] == [302, 302]
    [row] = Policy.objects.filter(service_name="ledger")
    assert "already rotates" in client.post(f"{TAB}/policy/new/", form | {"days": "8"}).text
    own = form | {"role": "existing", "username": "postgres"}
    assert "not a login of your own" in client.post(f"{TAB}/policy/new/", own).text

    edit = {"seen": version_of(row), "paused": "true", "days": ""}
    client.post(f"{TAB}/policy/{row.name}/edit/", edit)
    spec = tenant.find(row.manifest)["spec"]
    assert (spec["paused"], spec["rotationIntervalSeconds"]) == (True, 7 * 86400)
    assert "after you opened it" in client.post(f"{TAB}/policy/{row.name}/remove/", edit).text
    client.post(
        f"{TAB}/policy/{row.name}/remove/", {"seen": version_of(Policy.objects.get(uid=row.uid))}
    )
    assert tenant.find(row.manifest) is None
    assert Event.objects.filter(action="policy.delete", outcome="done").count() == 1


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
