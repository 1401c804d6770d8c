"""Watches the real API server through the two faults that lose events."""

import socket
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import pytest

from chandlery.adapters.kube import watch
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ClusterUnavailableError, ResourceVersionExpiredError
from chandlery.contract.kinds import ManagedService
from chandlery.controller.cache import ObjectCache
from tests.helpers import manifests
from tests.helpers.waiting import eventually


class Recorder(ObjectCache):
    def __init__(self):
        super().__init__(lambda *_: None)
        self.interruptions = []

    def mark_interrupted(self, cause):
        self.interruptions.append(cause)

    def has(self, service):
        return service["metadata"]["uid"] in [item["metadata"]["uid"] for item in self.list_all()]


@contextmanager
def watching(cluster):
    sink, stop = Recorder(), threading.Event()
    threading.Thread(
        target=watch.list_and_watch, args=(cluster, ManagedService.API, sink, stop), daemon=True
    ).start()
    eventually(sink.synced.is_set)
    try:
        yield sink
    finally:
        stop.set()


class Relay:
    """Passes bytes to the API server, until told to swallow them on the connections open now."""

    def __init__(self, port):
        self.listener, self.port, self.generation = socket.create_server(("127.0.0.1", 0)), port, 0
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = (
                    self.listener.accept()[0],
                    socket.create_connection(("127.0.0.1", self.port)),
                )
                for ends in ((near, far), (far, near)):
                    threading.Thread(
                        target=self._pump, args=(*ends, self.generation), daemon=True
                    ).start()

    def _pump(self, source, target, generation):
        with suppress(OSError), source:
            while data := source.recv(65536):
                if generation == self.generation:
                    target.sendall(data)


def test_an_object_deleted_while_the_watch_had_expired_leaves_the_cache(
    stack, tenant, create_service
):
    service = create_service(placement=manifests.UNPLACEABLE)
    gap, expired = threading.Event(), threading.Event()

    class ExpiringCluster(Cluster):
        def watch(self, api, since, seconds, selector="", namespace=""):
            if not expired.is_set():
                gap.wait()
                # The first version is long past, so the server itself answers 410.
                since = "1"
            try:
                yield from super().watch(api, since, seconds, selector, namespace)
            except ResourceVersionExpiredError:
                expired.set()
                raise

    with watching(ExpiringCluster(stack.home / "console.kubeconfig")) as sink:
        tenant.destroy(service)
        assert sink.has(service)
        gap.set()
        eventually(expired.is_set)
        eventually(lambda: not sink.has(service))
        # Any other error also ends in a new list, but is reported as an interruption.
        assert sink.interruptions == []


def test_a_connection_that_goes_silent_is_replaced(stack, create_service, monkeypatch, tmp_path):
    monkeypatch.setattr(watch, "WATCH_TIMEOUT_SECONDS", 1)
    kubeconfig = stack.home / "console.kubeconfig"
    port = urlsplit(Cluster(kubeconfig).api.configuration.host).port
    relay, relayed = Relay(port), tmp_path / "kubeconfig"
    relayed.write_text(
        kubeconfig.read_text().replace(f":{port}", f":{relay.listener.getsockname()[1]}")
    )
    with relay.listener, watching(Cluster(relayed)) as sink:
        relay.generation += 1
        service = create_service(placement=manifests.UNPLACEABLE)
        eventually(lambda: sink.has(service))
        assert "does not answer" in sink.interruptions[0]


@pytest.mark.parametrize("text", [None, "", "just words", "{unclosed", "clusters: 5"])
def test_an_unusable_kubeconfig_is_named(tmp_path, text):
    path = tmp_path / "config"
    if text is not None:
        path.write_text(text)
    with pytest.raises(ClusterUnavailableError, match=f"Cannot use the kubeconfig {path}"):
        Cluster(path)
