"""Serves /metrics and /livez for Prometheus and the kubelet, on a port that has no ingress."""

import threading
from collections.abc import Iterable
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import make_wsgi_app

from chandlery.adapters.ports import get_address_family

PORT = 9090


class _QuietRequestHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *args: Any, **kwargs: Any) -> None:
        """Logs nothing, since probes come every few seconds."""


def _wsgi_app(request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
    if request["PATH_INFO"] == "/metrics":
        metrics: Iterable[bytes] = make_wsgi_app()(request, start)
        return metrics
    # Separate from the metrics, which read the database: its outage is no reason for a restart.
    alive = request["PATH_INFO"] == "/livez"
    start("200 OK" if alive else "404 Not Found", [("Content-Type", "text/plain")])
    return [b"ok\n" if alive else b""]


def serve(host: str) -> None:
    class Server(ThreadingMixIn, WSGIServer):
        address_family, daemon_threads = get_address_family(host), True

    server = make_server(host, PORT, _wsgi_app, Server, _QuietRequestHandler)
    threading.Thread(target=server.serve_forever, name="monitoring", daemon=True).start()
