"""The console and the controller's real endpoint, with a driver whose dump the test supplies."""

import threading
from functools import partial
from http.server import ThreadingHTTPServer
from unittest.mock import Mock

import pytest

from chandlery.adapters.kube.builtin import opaque_secret
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.telemetry import TelemetryEndpoint
from chandlery.contract.kinds import ManagedService, ServiceOperation
from chandlery.controller.cache import ObjectCache
from chandlery.controller.context import ControllerContext
from chandlery.controller.families.postgresql.local.dump import PostgresqlDumps
from chandlery.controller.store import ResourceStore
from chandlery.controller.telemetry.server import _Handler
from tests.helpers import catalog


class Installation:
    def __init__(self, pages):
        self.pages, self.password = pages, "the-owners-password"
        self.chunks, self.running = lambda: [b"whole ", b"", b"dump"], set()
        self.caches = {
            kind.API: ObjectCache(lambda key: None) for kind in (ManagedService, ServiceOperation)
        }
        self.driver = Mock(dumps=self)
        secret = opaque_secret({}, {"owner-password": self.password})
        store = ResourceStore(Mock(get=Mock(return_value=secret)), self.caches)
        plane = Mock(drivers={"postgresql": self.driver})
        self.orders = self.add_service("orders")
        plane.name = self.orders.status.data_plane
        self.context = ControllerContext(store, plane, Mock(), Mock(), Mock())

    def add_service(self, name, namespace="acme-shop"):
        service = catalog.running_service(name, namespace=namespace)
        service.status.dump_format = PostgresqlDumps.dump_format
        self.pages.put(manifest := catalog.to_manifest(service))
        self.caches[ManagedService.API].put([manifest])
        return ManagedService.parse(manifest)

    def stream_dump(self, engine):
        self.running.add(engine.id.name)
        try:
            yield from self.chunks()
        finally:
            self.running.discard(engine.id.name)


@pytest.fixture
def site(transactional_db, pages, monkeypatch):
    site = Installation(pages)
    with ThreadingHTTPServer((LOOPBACK, 0), partial(_Handler, site.context, "token")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site.endpoint = TelemetryEndpoint(LOOPBACK, server.server_port, "token")
        monkeypatch.setattr(
            "chandlery.core.accounts.actor.get_controller_endpoint", lambda: site.endpoint
        )
        yield site
        server.shutdown()
