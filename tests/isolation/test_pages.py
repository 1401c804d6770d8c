"""What the pages say about memory kills, and about isolation that is not enforced."""

import os
from datetime import timedelta
from types import SimpleNamespace

import pytest

from chandlery.adapters.cgroups import Cgroups
from chandlery.adapters.home import Home
from chandlery.contract.meta import utc_now
from chandlery.controller.planes.failures import MemoryKill
from chandlery.controller.planes.local.limits import list_unenforced
from chandlery.controller.reconcilers import memory_kills
from tests.health.test_states import PAGE
from tests.helpers import catalog, fleet


@pytest.fixture
def record_kill():
    """Returns a function that reconciles a service after a kill. Its `events` are those emitted."""
    events = []
    context = SimpleNamespace(store=SimpleNamespace(cluster=SimpleNamespace(create=events.append)))

    def record(service, memory=None, hours_ago=0):
        memory = memory or service.status.effective_configuration.memory
        kill = MemoryKill("orders-1", memory, utc_now() - timedelta(hours=hours_ago))
        memory_kills.record(context, service, kill)
        return service.status.is_true("MemoryPressure")

    record.events = events
    return record


def test_a_kill_shows_to_the_tenant_and_to_support(pages, record_kill):
    record_kill(service := fleet.service())
    pages.put(catalog.to_manifest(service))
    page = pages.client("tenant").get(PAGE).text
    assert "A process of orders-1 was killed for lack of memory" in page
    assert 'id="remedy-memory"' in page
    assert "Ran out of memory" in pages.client("support").get("/fleet/").text


def test_repeated_kills_emit_one_event(record_kill):
    service = fleet.service()
    assert record_kill(service, hours_ago=1)
    assert record_kill(service)
    assert [event["reason"] for event in record_kill.events] == ["OutOfMemory"]


@pytest.mark.parametrize("later", [{"hours_ago": 25}, {"memory": "512Mi"}])
def test_the_notice_ends_after_a_day_or_with_more_memory(record_kill, later):
    assert record_kill(service := fleet.service())
    assert not record_kill(service, **later)


def test_providers_see_what_a_start_without_root_does_not_enforce(pages, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    Cgroups(home := Home(tmp_path)).set_up()
    plane = catalog.plane_manifest()
    plane["status"] |= {
        "unenforced": list_unenforced(home),
        "lastObservedAt": utc_now().isoformat(),
    }
    monkeypatch.undo()
    pages.put(plane)
    for path in ("/status/", "/plans/"):
        assert "started without root" in pages.client("provider").get(path).text
