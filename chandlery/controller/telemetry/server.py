"""Serves metrics, logs and dumps to the console, which decides who may see them."""

import hmac
import logging
import sqlite3
import threading
from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from chandlery.adapters.kube.builtin import SECRET
from chandlery.adapters.ports import get_address_family
from chandlery.adapters.telemetry import TelemetryEndpoint
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import Model
from chandlery.contract.telemetry import CHART_PERIODS, LogLines
from chandlery.controller import passwords
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import load_engine, secret_location
from chandlery.controller.planes.interface import Engine
from chandlery.controller.telemetry.dumps import send_dump
from chandlery.controller.telemetry.logs import redact_and_search

log = logging.getLogger(__name__)


def start_telemetry_server(context: ControllerContext, endpoint: TelemetryEndpoint) -> None:
    """Starts the server. A port in use is only logged: engines matter more than their charts."""

    class Server(ThreadingHTTPServer):
        address_family = get_address_family(endpoint.host)

    try:
        server = Server((endpoint.host, endpoint.port), partial(_Handler, context, endpoint.token))
    except OSError as error:
        log.error("Metrics and logs are not served: port %s: %s", endpoint.port, error)
        return
    threading.Thread(target=server.serve_forever, name="telemetry", daemon=True).start()


def _build_response(
    context: ControllerContext, path: str, query: Mapping[str, str]
) -> Model | None:
    service = context.store.get(ManagedService, query.get("name", ""), query.get("namespace", ""))
    if not (
        service
        and service.uid == query.get("uid")
        and service.placed
        and context.runs_engine_of(service)
    ):
        return None
    if path == "/metrics" and (period := CHART_PERIODS.get(query.get("period", ""))):
        history = context.driver_for(service).metric_history
        engine = _find_engine(context, service) if history else None
        charts = history.read_metric_history(engine, period) if history and engine else None
        return charts or context.recorder.read(service.uid, period)
    members = [member.name for member in service.status.topology.members]
    if (
        path == "/log"
        and query.get("member") in members
        and (engine := _find_engine(context, service))
    ):
        text = context.driver_for(service).read_log(engine, query["member"])
        secrets = passwords.list_passwords(engine.secrets)
        return LogLines(lines=redact_and_search(text, secrets, query.get("search", "")))
    return None


def _find_engine(context: ControllerContext, service: ManagedService) -> Engine | None:
    """Unlike `load_engine` alone, this never creates the engine's Secret."""
    secret = context.store.cluster.find(SECRET, *secret_location(service))
    return load_engine(context, service, secret) if secret else None


class _Handler(BaseHTTPRequestHandler):
    timeout = 10

    def __init__(self, context: ControllerContext, token: str, *args: Any) -> None:
        self._context, self._expected_authorization = context, f"Bearer {token}".encode()
        super().__init__(*args)

    def do_GET(self) -> None:
        if not hmac.compare_digest(
            self.headers.get("Authorization", "").encode(), self._expected_authorization
        ):
            self.send_error(HTTPStatus.UNAUTHORIZED)
            return
        url = urlsplit(self.path)
        if url.path == "/dump":
            self.send_response(HTTPStatus.OK)
            self.end_headers()
            send_dump(self._context, dict(parse_qsl(url.query)), self.connection)
            return
        try:
            response = _build_response(self._context, url.path, dict(parse_qsl(url.query)))
        except (ChandleryError, OSError, sqlite3.Error) as error:
            if not isinstance(error, ChandleryError):
                log.warning("Metrics or logs could not be read: %s", error)
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
            return
        if response is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(response.model_dump_json().encode())

    def log_message(self, *args: Any, **kwargs: Any) -> None:
        """Logs nothing: pages poll, and their search terms are private to the tenant."""
