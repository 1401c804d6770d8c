"""Tests which objects a change enqueues while many services wait for placement."""

import threading
from collections import Counter
from functools import partial
from unittest.mock import Mock

import pytest

from chandlery.adapters.kube.builtin import NAMESPACE
from chandlery.contract.kinds import KINDS, ManagedService, ManagedServiceClass, ServiceDataPlane
from chandlery.controller.cache import ObjectCache, ObjectKey
from chandlery.controller.context import REQUEUE_RARE, ControllerContext
from chandlery.controller.manager import RECONCILERS, WorkerPool, choose_pool
from chandlery.controller.store import ResourceStore
from chandlery.controller.triggers import BulkEnqueue, ChangeHandler
from tests.helpers import catalog, manifests

SERVICE, CATALOG = ManagedService.API, (ManagedServiceClass.API, ObjectKey("", ""))
OVER_QUOTA = (SERVICE, ObjectKey("acme-shop", "over-quota"))
RUNNING = (SERVICE, ObjectKey("acme-shop", "orders"))


def refused(name, reason, namespace="acme-shop"):
    ready = {"type": "Ready", "status": "False", "reason": reason}
    return catalog.stored(manifests.service(name, namespace=namespace), conditions=[ready])


def project(name):
    metadata = {"name": name, "labels": {"chandlery.internal/project": "true"}}
    return catalog.stored({"kind": "Namespace", "metadata": metadata})


class TriggerHarness:
    """One service runs, one is over a quota, and twenty in two projects wait for a plane."""

    def __init__(self):
        self.store, self.queued = ResourceStore(None, {}), set()
        self.triggers = ChangeHandler(self.store, self, threading.RLock())
        for api in (NAMESPACE, *(kind.API for kind in KINDS)):
            self.store.caches[api] = ObjectCache(partial(self.triggers.on_change, api))
        self.services, self.running = (
            self.store.caches[SERVICE],
            catalog.to_manifest(catalog.running_service()),
        )
        self.services.put([self.running, refused("over-quota", "PlanQuotaExceeded")])
        for namespace in ("acme-shop", "globex-web"):
            self.services.put(
                [refused(f"db-{n}", "NoQualifiedDataPlane", namespace) for n in range(10)]
            )
        self.drain()

    def add(self, work, delay=0):
        self.queued.add(work)

    def drain(self):
        for bulk in self.queued & set(BulkEnqueue):
            self.triggers.enqueue_bulk(bulk)
        work, self.queued = self.queued - set(BulkEnqueue), set()
        return work

    def with_status(self, **changes):
        return catalog.stored(catalog.merged(self.running, {"status": changes}))


@pytest.fixture
def harness():
    return TriggerHarness()


def test_a_service_that_reserves_nothing_enqueues_only_itself(harness):
    new = catalog.stored(manifests.service("new"))
    for change in (lambda: harness.services.put([new]), lambda: harness.services.remove(new)):
        change()
        assert harness.drain() == {(SERVICE, ObjectKey("acme-shop", "new"))}


def test_a_heartbeat_enqueues_no_other_service(harness):
    harness.services.put([harness.with_status(lastObservedAt="2026-01-05T12:01:00Z")])
    assert harness.drain() == {RUNNING}


def test_freed_capacity_enqueues_only_services_that_lack_it(harness):
    harness.services.record_write(harness.with_status(topology={"instances": 2}))
    harness.triggers.check_reservations(RUNNING[1])
    assert harness.drain() == {CATALOG, OVER_QUOTA}
    harness.services.remove(harness.running)
    assert harness.drain() == {CATALOG, OVER_QUOTA, RUNNING}


def test_a_project_enqueues_its_unplaced_services_and_those_over_quota(harness):
    harness.store.caches[NAMESPACE].put([project("globex-web")])
    services = Counter(key.namespace for api, key in harness.drain() if api == SERVICE)
    assert services == {"globex-web": 10, "acme-shop": 1}


def test_a_plane_change_enqueues_all_with_waiting_services_in_separate_pools(harness):
    harness.services.put([catalog.stored(manifests.service("new"))])
    harness.store.caches[ServiceDataPlane.API].put([catalog.plane_manifest()])
    lanes = Counter(choose_pool(harness.store, work) for work in harness.drain() - {CATALOG})
    assert lanes == {
        WorkerPool.MAIN: 1,
        WorkerPool.NEW_SERVICES: 1,
        WorkerPool.REFUSED_SERVICES: 21,
    }


class CountingCluster:
    """A fake cluster that counts status writes and supports no other request."""

    count = 0

    def replace_status(self, manifest):
        self.count += 1
        return catalog.stored(manifest)


def test_a_service_on_a_paused_plane_costs_one_request_and_then_none():
    requests = CountingCluster()
    caches = {
        api: ObjectCache(lambda _: None) for api in (NAMESPACE, *(kind.API for kind in KINDS))
    }
    for api in (api for api in caches if not api.namespaced):
        caches[api].put(catalog.shipped_manifests(api.kind))
    [plane] = caches[ServiceDataPlane.API].list_all()
    plane["spec"]["lifecycle"] = "Paused"
    caches[NAMESPACE].put([project("acme-shop")])
    caches[SERVICE].put([catalog.stored(manifests.service("orders"))])
    data_plane = ServiceDataPlane.parse(plane)
    context = ControllerContext(ResourceStore(requests, caches), data_plane, None, Mock(), Mock())
    for _ in range(3):
        assert {step(context, RUNNING[1]) for _, step in RECONCILERS[SERVICE]} == {
            None,
            REQUEUE_RARE,
        }
    assert requests.count == 1
    assert "is paused" in context.store.get(ManagedService, "orders", "acme-shop").status_message


def test_a_service_on_another_plane_is_left_alone(harness):
    plane = Mock()
    plane.name = "another"
    # The store has no cluster, so any request would raise.
    context = ControllerContext(harness.store, plane, None, Mock(), Mock())
    assert {step(context, RUNNING[1]) for _, step in RECONCILERS[SERVICE]} == {None}
