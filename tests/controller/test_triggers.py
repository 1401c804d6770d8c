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


class Crowd:
    """One service runs, one is over a quota, and twenty in two projects wait for a plane."""

    def __init__(self):
        self.store, self.queued = ResourceStore(None, {}), set()
        self.triggers = ChangeHandler(self.store, self, threading.RLock())
        for api in (NAMESPACE, *(kind.API for kind in KINDS)):
            self.store.caches[api] = ObjectCache(partial(self.triggers.on_change, api))
        self.services, self.running = self.store.caches[SERVICE], catalog.whole(catalog.running())
        self.services.put([self.running, refused("over-quota", "PlanQuotaExceeded")])
        for namespace in ("acme-shop", "globex-web"):
            self.services.put(
                [refused(f"db-{n}", "NoQualifiedDataPlane", namespace) for n in range(10)]
            )
        self.woken()

    def add(self, work, delay=0):
        self.queued.add(work)

    def woken(self):
        for bulk in self.queued & set(BulkEnqueue):
            self.triggers.enqueue_bulk(bulk)
        woken, self.queued = self.queued - set(BulkEnqueue), set()
        return woken

    def with_status(self, **changes):
        return catalog.stored(catalog.merged(self.running, {"status": changes}))


@pytest.fixture
def crowd():
    return Crowd()


def test_a_service_that_books_nothing_wakes_only_itself(crowd):
    new = catalog.stored(manifests.service("new"))
    for change in (lambda: crowd.services.put([new]), lambda: crowd.services.remove(new)):
        change()
        assert crowd.woken() == {(SERVICE, ObjectKey("acme-shop", "new"))}


def test_a_heartbeat_wakes_no_other_service(crowd):
    crowd.services.put([crowd.with_status(lastObservedAt="2026-01-05T12:01:00Z")])
    assert crowd.woken() == {RUNNING}


def test_room_that_comes_free_wakes_only_those_that_lack_it(crowd):
    crowd.services.record_write(crowd.with_status(topology={"instances": 2}))
    crowd.triggers.check_reservations(RUNNING[1])
    assert crowd.woken() == {CATALOG, OVER_QUOTA}
    crowd.services.remove(crowd.running)
    assert crowd.woken() == {CATALOG, OVER_QUOTA, RUNNING}


def test_a_project_wakes_its_own_unplaced_services_and_those_short_of_room(crowd):
    crowd.store.caches[NAMESPACE].put([project("globex-web")])
    services = Counter(key.namespace for api, key in crowd.woken() if api == SERVICE)
    assert services == {"globex-web": 10, "acme-shop": 1}


def test_a_change_of_plane_wakes_all_but_those_that_wait_have_a_lane_of_their_own(crowd):
    crowd.services.put([catalog.stored(manifests.service("new"))])
    crowd.store.caches[ServiceDataPlane.API].put([catalog.plane_manifest()])
    lanes = Counter(choose_pool(crowd.store, work) for work in crowd.woken() - {CATALOG})
    assert lanes == {
        WorkerPool.MAIN: 1,
        WorkerPool.NEW_SERVICES: 1,
        WorkerPool.REFUSED_SERVICES: 21,
    }


class Requests:
    """A fake cluster that counts status writes and supports no other request."""

    count = 0

    def replace_status(self, manifest):
        self.count += 1
        return catalog.stored(manifest)


def test_a_service_on_a_paused_plane_costs_one_request_and_then_none():
    requests = Requests()
    caches = {
        api: ObjectCache(lambda _: None) for api in (NAMESPACE, *(kind.API for kind in KINDS))
    }
    for api in (api for api in caches if not api.namespaced):
        caches[api].put(catalog.judged(api.kind))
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


def test_a_service_on_another_plane_is_left_alone(crowd):
    plane = Mock()
    plane.name = "another"
    # The store has no cluster, so any request would raise.
    context = ControllerContext(crowd.store, plane, None, Mock(), Mock())
    assert {step(context, RUNNING[1]) for _, step in RECONCILERS[SERVICE]} == {None}
