"""The telemetry server only reads, and answers even when it cannot."""

import sqlite3
import threading
from functools import partial
from http.server import ThreadingHTTPServer
from unittest.mock import Mock

import pytest
import urllib3

from chandlery.adapters.ports import LOOPBACK
from chandlery.contract.kinds import ManagedService
from chandlery.controller.cache import ObjectCache
from chandlery.controller.context import ControllerContext
from chandlery.controller.metrics_recorder import MetricsRecorder
from chandlery.controller.store import ResourceStore
from chandlery.controller.telemetry.server import _Handler
from tests.helpers import catalog


@pytest.fixture
def context(tmp_path):
    """One service is placed, but its engine has no Secret yet."""
    service, cache = catalog.running_service(), ObjectCache(lambda key: None)
    service.status.topology.instances = 0
    cache.put([catalog.to_manifest(service)])
    store = ResourceStore(Mock(find=Mock(return_value=None)), {ManagedService.API: cache})
    plane = Mock(drivers={"postgresql": Mock(**{"generate_secrets.return_value": {}})})
    plane.name = service.status.data_plane
    recorder = MetricsRecorder(tmp_path / "metrics.sqlite3")
    return ControllerContext(store, plane, recorder, Mock(), Mock())


@pytest.fixture
def get_metrics(context):
    [service] = context.store.list_raw(ManagedService.API)
    query = {key: service["metadata"][key] for key in ("namespace", "name", "uid")}
    with ThreadingHTTPServer((LOOPBACK, 0), partial(_Handler, context, "token")) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield partial(
            urllib3.request,
            "GET",
            f"http://{LOOPBACK}:{server.server_port}/metrics",
            fields=query | {"period": "hour"},
            headers={"Authorization": "Bearer token"},
            retries=False,
        )


def test_asking_for_charts_does_not_create_the_engines_secret(context, get_metrics):
    assert get_metrics().json()["charts"] == {}
    context.store.cluster.create.assert_not_called()


@pytest.mark.parametrize("error", [OSError("Disk failed."), sqlite3.OperationalError("Locked.")])
def test_metrics_that_cannot_be_read_are_a_503(context, get_metrics, error):
    context.recorder.read = Mock(side_effect=error)
    assert get_metrics().status == 503
