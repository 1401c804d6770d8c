"""An HTTP server on loopback that records the requests that it receives."""

import json
import ssl
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from chandlery.adapters.addresses import parse_networks
from chandlery.adapters.ports import LOOPBACK

ONLY_LOOPBACK = parse_networks([LOOPBACK])


@dataclass(frozen=True)
class Call:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls.append(Call(self.path, dict(self.headers), body))
        with suppress(OSError):  # The caller may have hung up, as some tests want it to.
            self.server.answer(self)

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self, keys):
        super().__init__((LOOPBACK, 0), _Handler)
        self.calls, self.connections = [], 0
        self.status, self.headers, self.released = 200, {}, threading.Event()
        self.url = f"{'https' if keys else 'http'}://{LOOPBACK}:{self.server_port}"
        if keys:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(keys.certificate, keys.key)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def verify_request(self, *_):
        self.connections += 1
        return True

    def answer(self, handler):
        handler.send_response(self.status)
        for name, value in self.headers.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(b"Words from inside.")

    def stall(self):
        """Delays every response until `released` is set."""

        def late(handler):
            self.released.wait()
            Receiver.answer(self, handler)

        self.answer = late


@contextmanager
def run_receiver(keys=None):
    with Receiver(keys) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
