"""Serves /metrics and /livez for Prometheus and the kubelet, on a port that has no ingress."""

import logging
import threading
from collections.abc import Iterable
from functools import partial
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import REGISTRY, CollectorRegistry, make_wsgi_app

from chandlery.adapters.home import Home
from chandlery.adapters.ports import LOOPBACK, get_address_family, persistent_port

PORT = 9090

log = logging.getLogger(__name__)


class _QuietRequestHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *args: Any, **kwargs: Any) -> None:
        """Logs nothing, since probes come every few seconds."""


def _wsgi_app(
    registry: CollectorRegistry, request: WSGIEnvironment, start: StartResponse
) -> Iterable[bytes]:
    if request["PATH_INFO"] == "/metrics":
        metrics: Iterable[bytes] = make_wsgi_app(registry)(request, start)
        return metrics
    # Separate from the metrics, which read the database: its outage is no reason for a restart.
    alive = request["PATH_INFO"] == "/livez"
    start("200 OK" if alive else "404 Not Found", [("Content-Type", "text/plain")])
    return [b"ok\n" if alive else b""]


def serve(host: str, port: int = PORT, registry: CollectorRegistry = REGISTRY) -> None:
    class Server(ThreadingMixIn, WSGIServer):
        address_family, daemon_threads = get_address_family(host), True

    server = make_server(host, port, partial(_wsgi_app, registry), Server, _QuietRequestHandler)
    threading.Thread(target=server.serve_forever, name="monitoring", daemon=True).start()


def get_process_port(home: Home, process: str) -> int:
    return persistent_port(home, f"{process}-metrics")


def serve_in_stack(home: Home, process: str) -> None:
    """Serves the metrics of a process of the embedded stack, for `chandlery up` to merge."""
    port = get_process_port(home, process)
    try:
        serve(LOOPBACK, port)
    except OSError as error:
        log.error("Prometheus metrics are not served: port %s: %s", port, error)
