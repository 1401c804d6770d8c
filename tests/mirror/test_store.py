from datetime import UTC, datetime

import pytest

from chandlery.core.audit.models import AppendOnlyError, AuditEvent
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Operation, Service
from chandlery.core.mirror.sync import TableSink
from tests.helpers import catalog, fleet, manifests

pytestmark = pytest.mark.django_db


def version(manifest, number, phase, **metadata):
    return manifest | {
        "metadata": manifest["metadata"] | {"resourceVersion": str(number), **metadata},
        "status": {"phase": phase},
    }


@pytest.fixture
def orders():
    return catalog.stored(manifests.service("orders"))


def test_an_older_version_never_replaces_a_newer(orders):
    for number, phase in ((9, "Pending"), (10, "Ready"), (9, "Pending")):
        store.upsert(Service, [version(orders, number, phase)])
    assert Service.objects.get().phase == "Ready"


def test_a_late_write_does_not_bring_back_what_was_deleted(orders):
    TableSink(Service).remove(orders)
    store.upsert(Service, [orders])
    assert not Service.objects.exists()


def test_a_recreated_service_survives_the_old_ones_delete_event(orders):
    store.upsert(Service, [version(orders, 1, "Ready")])
    store.upsert(Service, [version(orders, 5, "Pending", uid="second")])
    TableSink(Service).remove(orders)
    assert Service.objects.get().uid == "second"


def test_a_list_drops_what_it_lacks_but_not_what_came_after_it(orders):
    store.upsert(
        Service, [version(orders, 1, "Ready"), version(orders, 9, "Pending", name="new", uid="new")]
    )
    TableSink(Service).prune(set(), listed_at=5)
    assert Service.objects.get().name == "new"


def test_one_unreadable_object_does_not_keep_out_the_rest(orders):
    broken = catalog.stored(manifests.service("broken")) | {"spec": {}}
    TableSink(Service).put([broken, orders])
    assert Service.objects.get().name == "orders"


def test_rebuilding_keeps_history_and_repeats_none(orders):
    request = catalog.stored(manifests.scale(orders, 4))
    states = [
        version(request, 1, "AwaitingApproval"),
        version(request, 2, "Running", annotations={manifests.APPROVED: "true"}),
    ]
    for _ in range(2):
        Operation.objects.all().delete()
        for state in states:
            store.upsert(Operation, [state])
    assert list(AuditEvent.objects.order_by("id").values_list("action", flat=True)) == [
        "operation.phase.AwaitingApproval",
        "operation.decision.approved",
        "operation.phase.Running",
    ]


def test_each_unhealthy_period_is_recorded_once_even_across_a_rebuild():
    service = fleet.service()
    for day, phase in enumerate(("Degraded", "Failed", "Degraded"), 1):
        fleet.with_problem(service, phase, "EngineReady", "MembersNotReady", "A member is down.")
        service.status.phase_since = datetime(2026, 3, day, tzinfo=UTC)
        store.upsert(Service, [catalog.to_manifest(service)])
    Service.objects.all().delete()
    store.upsert(Service, [catalog.to_manifest(service)])
    assert sorted(AuditEvent.objects.values_list("action", flat=True)) == [
        "service.created",
        *(f"service.phase.{phase}" for phase in ("Degraded", "Degraded", "Failed")),
        "service.trouble.EngineReady",
    ]


def test_history_is_append_only():
    event = AuditEvent.objects.create(actor="operator", action="user.create")
    for tampering in (
        event.save,
        event.delete,
        AuditEvent.objects.all().delete,
        lambda: AuditEvent.objects.update(actor=""),
    ):
        with pytest.raises(AppendOnlyError):
            tampering()
