import io
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import utc_now
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import DataPlane, Service, WatchStatus
from console.support.audit_log import list_service_events
from tests.helpers import catalog, fleet, manifests

URL = "/p/acme-shop/services/orders/support/"


def page_context(pages, *stored):
    pages.put(*stored)
    return pages.client("support").get(URL).context


def unobserved(service):
    service.status.last_observed_at -= timedelta(minutes=5)


def down(service):
    service.set_condition(
        ServiceCondition.CONNECTIVITY_READY, False, "ProbeFailed", "No primary answers."
    )
    fleet.with_problem(service, "Failed", "EngineReady", "EngineUnavailable", "No primary answers.")


def down_without_backups(service):
    down(service)
    service.set_condition(ServiceCondition.BACKUP_READY, False, "BackupFailed", "No space left.")


def refused_edit(service):
    fleet.with_problem(service, "Ready", "Accepted", "ParameterSchemaRejected", "Too often.")


@pytest.mark.parametrize(
    ("change", "titles", "step"),
    [
        (lambda service: None, ["The service is healthy"], "compare their host"),
        (fleet.degraded, ["The service is up, but a member is down"], "read that member's log"),
        (
            down_without_backups,
            ["The service is down: nobody can connect", "Backups are failing"],
            "call a provider",
        ),
        (unobserved, ["Nobody is watching the service"], "controller is running"),
        (refused_edit, ["An edit was refused, and the service runs as before"], "undo the edit"),
    ],
)
def test_the_diagnosis_describes_the_state_and_the_next_step(pages, change, titles, step):
    service = fleet.service()
    change(service)
    findings = page_context(pages, catalog.to_manifest(service))["findings"]
    assert [finding.title for finding in findings] == titles
    assert step in findings[0].next_step


def test_a_stuck_operation_is_a_finding_but_not_one_that_another_project_forged(pages):
    service = fleet.service()
    forged = fleet.request(service, 5, hours_ago=30)
    forged["metadata"]["namespace"] = "globex-web"
    context = page_context(
        pages, catalog.to_manifest(service), fleet.request(service, hours_ago=30), forged
    )
    assert [finding.title for finding in context["findings"]] == [
        "Scale to 4 members has long waited for approval"
    ]
    assert not any("5 members" in entry.description.title for entry in context["entries"])


def test_one_timeline_holds_conditions_operations_and_commands_in_order(pages):
    service = fleet.service()
    pages.put(catalog.to_manifest(service), fleet.request(service, name="grow", hours_ago=2))
    pages.put(catalog.to_manifest(fleet.degraded(service)))
    form = {"uid": "grow", "request_key": "a" * 32, "text": "Still needed?"}
    pages.client("provider").post("/p/acme-shop/operations/grow/comment/", form)
    assert [entry.description.title for entry in page_context(pages)["entries"]] == [
        "Commented on Scale to 4 members",
        "The engine is not healthy",
        "The service is Degraded",
        "Scale to 4 members awaits approval",
        "The service is Ready",
    ]


def test_contacts_are_the_projects_own_and_its_admins_come_first(pages):
    contacts = page_context(pages, catalog.to_manifest(fleet.service()))["contacts"]
    assert [(person.name.split()[1], roles) for person, roles in contacts] == [
        ("tenant", ["Admin", "Organization admin"]),
        ("developer", ["Developer"]),
        ("manager", ["Project manager"]),
        ("viewer", ["User"]),
    ]


def test_a_note_reaches_staff_and_leaves_no_trace_for_the_tenant(pages):
    pages.put(catalog.to_manifest(fleet.service()))
    for _ in range(2):
        pages.client("support").post(URL, {"request_key": "a" * 32, "text": "They <owe> us."})
    assert pages.client("provider").get(URL).text.count("They &lt;owe&gt; us.") == 1
    theirs = pages.client("tenant").get("/o/acme/audit/export.csv").text
    assert ("service.created" in theirs, "note" in theirs) == (True, False)


def test_the_bundle_has_no_secret_even_one_that_a_tenant_typed(pages):
    service = fleet.degraded(fleet.service())
    service.spec.parameters = {"adminPassword": "hunter2"}
    service.metadata.annotations = {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}
    why = {manifests.REASON: "postgresql://app:hunter2@localhost/app is slow"}
    pages.put(catalog.to_manifest(service), fleet.request(service, 4, why))
    client = pages.client("support")
    client.post(URL, {"request_key": "a" * 32, "text": "hunter2"})
    archive = zipfile.ZipFile(io.BytesIO(client.get(URL.replace("support/", "bundle.zip")).content))
    files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert [name for name, text in files.items() if "hunter2" in text] == []
    assert "orders-3 is starting" in files["summary.txt"]
    assert all("is slow" in files[name] for name in ("operations.yaml", "timeline.json"))


def test_the_status_page_distinguishes_a_stalled_controller_from_a_stale_mirror(pages):
    def health():
        parts = pages.client("support").get("/status/").context["components"]
        return [part.health.state for part in parts[:2]]

    def heartbeat(seconds_ago):
        DataPlane.objects.all().delete()
        at = timezone.now() - timedelta(seconds=seconds_ago)
        pages.put(catalog.plane_manifest(status={"lastObservedAt": at.isoformat()}))

    heartbeat(20)
    assert health() == ["good", "good"]
    heartbeat(200)
    assert health() == ["bad", "good"]
    WatchStatus.objects.update(last_error="The Kubernetes API does not answer.")
    assert health() == ["warn", "bad"]


def test_an_effect_follows_its_command_though_the_cluster_rounds_its_time_down(db):
    service, second = Service(namespace="acme-shop", uid="orders"), utc_now().replace(microsecond=0)
    actions = ["operation.request", "operation.phase.AwaitingApproval"]
    for action, at in zip(actions, (second.replace(microsecond=400_000), second), strict=True):
        AuditEvent.objects.create(action=action, at=at, namespace="acme-shop", service_uid="orders")
    assert [event.action for event in list_service_events(service)] == actions[::-1]
