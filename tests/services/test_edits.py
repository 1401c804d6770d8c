"""Settings and YAML, staged and reviewed, at the real API server."""

import json
from html import unescape

import pytest
import yaml

from chandlery.contract.meta import set_path
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import Service
from tests.helpers import manifests
from tests.helpers.kubectl import merge_patch_args, object_args


class Editor:
    """An open edit form, submitted as a browser would submit it."""

    def __init__(self, console, service, tab):
        console.catch_up()
        self.client = console.client("tenant")
        self.url = f"/p/acme-shop/services/{service['metadata']['name']}/{tab}/"
        self.take(self.client.get(self.url))

    def take(self, response):
        if response.status_code != 302:
            form = response.context["form"]
            self.values = {
                field.name: "" if field.value() is None else field.value() for field in form
            }
        return response

    def review(self, **changes):
        return self.take(self.client.post(self.url, self.values | changes))

    def apply(self, **changes):
        return self.review(apply="", **changes)

    def replacing(self, old, new):
        assert old in self.values["manifest"]
        return {"manifest": self.values["manifest"].replace(old, new, 1)}


@pytest.fixture
def idle(tenant, create_service):
    return tenant.until_phase(create_service(placement=manifests.UNPLACEABLE), "Pending")


def test_settings_are_reviewed_first_and_only_what_was_changed_is_written(console, tenant, ledger):
    before, editor = tenant.find(ledger)["spec"], Editor(console, ledger, "settings")
    assert "Nothing has been changed" in editor.review().text
    review = editor.review(backup_days="21")
    assert [(c.label, c.before, c.after) for c in review.context["changes"]] == [
        ("Days to keep each", "The plan's", "21")
    ]
    assert tenant.find(ledger)["spec"] == before
    assert editor.apply().status_code == 302
    assert tenant.find(ledger)["spec"] == before | {"parameters": {"backup": {"retentionDays": 21}}}
    assert AuditEvent.objects.get(action="service.change-settings").detail["after"]["parameters"]
    tenant.patch(ledger, {"spec": {"parameters": None}})


def test_settings_offer_what_the_plan_allows_and_refuse_on_the_field(console, ledger):
    editor = Editor(console, ledger, "settings")
    assert "breakGlass_enableSuperuserAccess" not in editor.values
    form = editor.apply(backup_schedule="* * * * *").context["form"]
    assert "needs at least 60" in form.errors["backup_schedule"][0]
    form = editor.apply(backup_schedule="", window_day="Mon", window_startHour="").context["form"]
    assert "window_startHour" in form.errors
    review = editor.review(backups="false", window_startHour="0", window_durationMinutes="30")
    assert "Nothing written from now on can be restored" in review.text


@pytest.mark.parametrize("tab", ["settings", "yaml/edit"])
@pytest.mark.parametrize(
    "theirs",
    [
        {"spec": {"deletionProtection": True}},
        {"metadata": {"annotations": {"chandlery.internal/display-name": "Theirs"}}},
    ],
)
def test_an_edit_made_meanwhile_is_reported_not_overwritten(console, tenant, idle, tab, theirs):
    editor = Editor(console, idle, tab)
    mine = (
        {"deletion_policy": "Delete"} if tab == "settings" else editor.replacing("Retain", "Delete")
    )
    assert editor.review(**mine).status_code == 200
    tenant.patch(idle, theirs)
    stored = tenant.find(idle)
    assert "after you opened it" in editor.apply().text
    assert tenant.find(idle)["metadata"]["generation"] == stored["metadata"]["generation"]
    # What was typed is kept, and their change is taken in.
    [change] = editor.review().context["changes"]
    assert change.after.startswith("Delete")


def test_settings_are_saved_over_a_mere_change_of_status(console, admin, idle):
    editor = Editor(console, idle, "settings")
    admin(
        "patch",
        *object_args(idle),
        "--subresource=status",
        *merge_patch_args({"status": {"phase": "Placing"}}),
    )
    editor.apply(display_name="Bestellungen für 2027")
    assert Service.objects.get(uid=idle["metadata"]["uid"]).display_name == "Bestellungen für 2027"
    Editor(console, idle, "settings").apply(display_name="")
    assert Service.objects.get(uid=idle["metadata"]["uid"]).display_name == idle["metadata"]["name"]


@pytest.mark.parametrize("saved", ["typed", "on Windows", "by kubectl get"])
def test_yaml_is_applied_however_it_was_saved(console, tenant, idle, saved):
    editor = Editor(console, idle, "yaml/edit")
    typed = editor.replacing("Retain", "Delete")["manifest"]
    text = {
        "typed": typed,
        "on Windows": "\ufeff---\r\n" + typed.replace("\n", " \r\n"),
        "by kubectl get": tenant("get", *object_args(idle), "-oyaml").replace("Retain", "Delete"),
    }[saved]
    [change] = editor.review(manifest=text).context["changes"]
    assert (change.label, change.before, change.after) == (
        "spec.deletionPolicy",
        "Retain",
        "Delete",
    )
    editor.apply()
    assert tenant.find(idle)["spec"]["deletionPolicy"] == "Delete"


def test_yaml_is_refused_as_the_api_server_or_the_controller_would_and_is_kept(
    console, tenant, ledger
):
    before, editor = tenant.find(ledger)["spec"], Editor(console, ledger, "yaml/edit")
    original = editor.values["manifest"]
    for old, new, cause in [
        ("postgresql-production", "postgresql-development", "planRef.name cannot be edited"),
        (
            "spec:",
            "spec:\n  parameters: {postgresql: {parameters: {shared_buffers: 2GB}}}",
            "at most 1 GiB",
        ),
        ("deletionProtection", "deletionProtecton", 'unknown field "spec.deletionProtecton"'),
        ("spec:", "spec:\n  parameters: {database: other}", "database cannot be edited"),
        ("spec:", "spec:\n  parameters: {backup: {retentionDays: 99}}", "between 1 and 35"),
        ("spec:", "spec:\n  deletionPolicy: Delete", "be given once"),
        ("name: ledger", "name: other", "metadata.name must stay ledger"),
        ("metadata:", "metadata:\n  finalizers: [mine]", "finalizers cannot be edited"),
        ("metadata:", "metadata:\n  labels: {tier: 1}", "Put numbers in quotes"),
        ("spec:", "sepc: {}\nspec:", "Unknown at the top: sepc"),
        ("\n  name", "\n\tname", "Line 4"),
    ]:
        response = editor.apply(manifest=(typed := original.replace(old, new, 1)))
        assert cause in unescape(response.text), json.dumps(response.context["form"].errors)
        assert len(str(response.context["form"].errors)) < 600
        assert (response.status_code, editor.values["manifest"]) == (422, typed)
    assert tenant.find(ledger)["spec"] == before
    restart = "spec:\n  parameters: {postgresql: {parameters: {max_connections: '200'}}}"
    [consequence] = editor.review(manifest=original.replace("spec:", restart)).context[
        "consequences"
    ]
    assert "waits for a provider's approval and the maintenance window" in consequence


@pytest.mark.parametrize(
    ("path", "value", "type_", "title"),
    [
        ("compute.memory", "4Gi", "Resize", "Resize"),
        ("parameters.memory", "4Gi", "Resize", "Resize"),
        ("storage.size", "30Gi", "ExpandStorage", "Expand storage"),
        ("topology.instances", 4, "Scale", "Scale"),
    ],
)
def test_a_size_edited_in_yaml_points_to_its_operation(console, ledger, path, value, type_, title):
    editor = Editor(console, ledger, "yaml/edit")
    manifest = yaml.safe_load(editor.values["manifest"])
    set_path(manifest["spec"], path, value)
    [error] = editor.review(manifest=yaml.safe_dump(manifest)).context["form"].non_field_errors()
    assert error == (
        f"spec.{path} cannot be edited after creation. Request the operation “{title}” to change"
        f' it. <a href="/p/acme-shop/services/ledger/operations/new/{type_}/">Open {title}</a>'
    )
