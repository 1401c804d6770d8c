"""The console's pages on a filled mirror."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import TenantRegistry
from chandlery.core.accounts.models import Project
from chandlery.core.audit.models import AuditEvent
from console.notifications.models import Notice
from console.registries.forms.registry import RegistryForm
from console.registries.manifests import format_template_yaml, parse_template_yaml
from console.registries.specs import build_desired_registry
from console.support.audit_labels import describe_event
from tests.helpers import catalog
from tests.notifications.sample_events import run_worker, webhook
from tests.registry import mirrored
from tests.registry.customers import entry

PROJECT_URL = "/p/acme-shop"


def test_tenants_are_listed_worst_first_filtered_and_at_a_constant_cost(pages):
    pages.put(mirrored.registry("crm"), mirrored.template("app", "crm"))
    pages.put(mirrored.tenant("ash"), mirrored.tenant("yew", "mail", failure="No room."))
    viewer = pages.client("viewer")

    def listed(query=""):
        with CaptureQueriesContext(connection) as queries:
            page = viewer.get(f"{PROJECT_URL}/registries/crm/?{query}")
        return re.findall(r"/tenants/([^/]+)/", page.text), len(queries)

    few, cost = listed()
    assert few == ["yew-mail", "ash-app"]
    pages.put(*(mirrored.tenant(f"fir{n:02}") for n in range(30)))
    assert listed() == ([*few, *(f"fir{n:02}-app" for n in range(23))], cost)
    assert listed("q=+FIR29")[0] == ["fir29-app"]
    assert listed("state=Failed")[0] == listed("template=mail")[0] == ["yew-mail"]


def test_a_poll_refreshes_the_registrys_status_too(pages):
    pages.put(registry := mirrored.registry("crm"))
    client, url = pages.client("viewer"), f"{PROJECT_URL}/registries/crm/"
    poll = {"HX-Request": "true", "X-Live-Version": client.get(url).context["poll"].version}
    pages.put(catalog.stored(registry, **mirrored.registry("crm", "<b>Denied</b>")["status"]))
    assert "&lt;b&gt;Denied" in client.get(url, headers=poll).text


def test_a_late_retain_spares_what_is_held_but_not_what_goes_with_its_template(pages):
    template = mirrored.template("app", "crm", deployments=[entry("web", deletionPolicy="Retain")])
    registry = mirrored.registry("crm", heldRemovals=mirrored.held("ash-app"))
    pages.put(registry, template, mirrored.tenant("ash"), mirrored.tenant("oak"))

    def fates(page):
        effects = pages.client("tenant").get(f"{PROJECT_URL}/{page}/").context["removal_effects"]
        return {effect.id: (effect.count, effect.retained) for effect in effects}

    assert fates("registries/crm/removals") == {"db": (1, True), "web": (1, True)}
    assert fates("tenant-templates/app/delete") == {"db": (2, True), "web": (2, False)}


def test_admins_are_told_once_of_each_hold_and_each_run_of_failures(pages, receiver, mailoutbox):
    webhook(receiver.url)
    pages.put(registry := mirrored.registry("crm"))
    held, since = mirrored.held("a", "b", "c", "d"), mirrored.ago(1)
    for changed in (
        mirrored.registry("crm", "It was changed.", "NoChange"),
        mirrored.registry("crm", heldRemovals=held),
        mirrored.registry("crm", heldRemovals=held | {"count": 5, "token": "other"}),
        mirrored.registry("crm", "Access denied.", since=since),
        mirrored.registry("crm", "Timed out.", since=since),
        mirrored.registry("crm"),
    ):
        pages.put(catalog.stored(registry, **changed["status"]))
    run_worker()
    assert [
        describe_event(event).title
        for event in AuditEvent.objects.filter(name="crm").order_by("id")
    ] == [
        "Removals are held",
        "A registry's syncs are failing",
        "A registry syncs again",
    ]
    assert list(
        Notice.objects.order_by("id").values_list("recipient__email", "notification__subject")
    ) == [
        ("tenant@demo.example", "Removals held: acme-shop/crm"),
        ("tenant@demo.example", "Sync failing: acme-shop/crm"),
    ]
    assert [(mail.to, f"{PROJECT_URL}/registries/crm/" in mail.body) for mail in mailoutbox] == [
        (["tenant@demo.example"], True)
    ] * 2
    assert "Removals held" in pages.client("tenant").get("/notifications/").text
    held_call, failing_call = (call.json for call in receiver.calls)
    assert (held_call["type"], held_call["data"]["count"]) == ("registry.removals-held", 4)
    assert (failing_call["type"], failing_call["data"]["message"]) == (
        "registry.sync-failing",
        "Access denied.",
    )


def test_only_those_who_read_secrets_preview_an_existing_tenant(pages):
    pages.put(mirrored.registry("crm"), mirrored.template("app", "crm"), mirrored.tenant("oak"))
    url = f"{PROJECT_URL}/tenant-templates/app/preview/"
    for who in ("viewer", "provider", "support"):
        assert pages.client(who).post(url, {"source": "tenant", "tenant": "oak"}).status_code == 403
    unknown = pages.client("manager").post(url, {"source": "tenant", "tenant": "elm"})
    assert "crm has no tenant" in unknown.text


def test_typed_values_stay_values_and_a_failing_entry_says_why(pages):
    broken = entry("broken", body={"data": {"a": '{{ fail "no plan" }}'}}, dependIds=["fine"])
    template = mirrored.template("app", "crm", configMaps=[broken, entry("fine")])
    pages.put(mirrored.registry("crm"), template)
    viewer, url = pages.client("viewer"), f"{PROJECT_URL}/tenant-templates/app/preview/"
    typed = {"uid": "oak", "host_or_url": "oak.example", "extra_plan": "a: {{ .uid }}"}
    fine, failed = viewer.post(url, typed).context["rendered"]
    assert (fine.name, "plan: 'a: {{ .uid }}'" in fine.yaml) == ("oak-fine", True)
    assert re.match(r"spec\.data\.a: .*no plan", failed.error)
    assert "would get no tenant" in viewer.post(url, typed | {"uid": "Oak Ltd"}).text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("nameTemplate", "name_template", "spec.configMaps[0].name_template is not a known field."),
        ("configMaps", "configmaps", "spec.configmaps is not a known field."),
        ("'{{ .plan }}'", "{{ .plan }}", "a value that starts with {{ must be in quotes."),
        ("'{{ .plan }}'", "\u201c{{ .plan }}\u201d", "use straight quotes"),
        ("  name:", "\xa0 name:", "Line 4: it is indented with no-break spaces."),
        (".plan }}", ".plan | env }}", "settings: spec.data.plan: "),
        ("id: settings", "id: 7", "spec.configMaps[0].id must be text."),
        ("acme-shop", "globex-web", "metadata.namespace must be acme-shop."),
    ],
)
def test_a_faulty_template_is_refused_with_its_cause(old, new, message):
    text = format_template_yaml(mirrored.template("app", "crm"))
    assert parse_template_yaml(f"\ufeff---\n{text}", "acme-shop", "crm").name == "app"
    with pytest.raises(RefusedError, match=re.escape(message)):
        parse_template_yaml(text.replace(old, new), "acme-shop", "crm")


def test_a_registrys_form_as_people_fill_it_in(pages):
    before = TenantRegistry.parse(mirrored.registry("crm"))
    initial = {field.name: field.value() or "" for field in RegistryForm(None, before)}

    def spec(**typed):
        form = RegistryForm(initial | typed, before)
        if form.is_valid():
            with form.catch_errors():
                project = Project.objects.get(namespace="acme-shop")
                return build_desired_registry(form.to_input(), project, "crm", before).spec
        return " ".join(message for errors in form.errors.values() for message in errors)

    untidy = {"host": " DB.Shop.Example ", "table": "`customers`", "interval": "30 Seconds"}
    assert spec() == spec(**untidy, extras="\r\n.plan = plan,\r\n") == before.spec
    assert "password again" in spec(host="other.example")
    assert "password again" in spec(port="3307")
    assert "private address" in spec(host="10.1.2.3", password="new")
    assert "host alone" in spec(host="db.shop.example:3306")
    assert "Line 2" in spec(extras="plan\nplan: tier")
