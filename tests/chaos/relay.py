"""A loopback proxy between one of the stack's programs and its API server, to break watches."""

import re
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

from chandlery.adapters.ports import LOOPBACK

_FORWARDED_HEADERS = ("Authorization", "Accept", "Content-Type", "Impersonate-User")


class Relay(ThreadingHTTPServer):
    def __init__(self, cluster):
        super().__init__((LOOPBACK, 0), _Request)
        settings = cluster.api.configuration
        self.url = f"http://{LOOPBACK}:{self.server_port}"
        self.upstream = urllib3.connection_from_url(
            settings.host, ca_certs=settings.ssl_ca_cert, maxsize=64, retries=False
        )
        self.lock = threading.Lock()
        self.watches = set()
        self.discarding = False
        self.to_expire, self.expired = set(), set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.drop(cleanly=False)
        self.server_close()

    def handle_error(self, *_):
        """Connections break all the time here."""

    @property
    def watched(self):
        with self.lock:
            return {watch.plural for watch in self.watches}

    def drop(self, *, cleanly):
        with self.lock:
            for watch in list(self.watches):
                watch.end(cleanly=cleanly)

    @contextmanager
    def discarding_events(self):
        """Keeps watches open, but discards their events."""
        self.discarding = True
        try:
            yield
        finally:
            self.discarding = False

    def expire(self, plurals):
        """Makes the next watch of these resources ask for an expired resource version."""
        self.to_expire, self.expired = set(plurals), set()


class _Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def _forward(self):
        relay, path = self.server, self.path
        self.plural, watching = path.partition("?")[0].rpartition("/")[2], "watch=true" in path
        if watching and self.plural in relay.to_expire - relay.expired:
            path = re.sub(r"resourceVersion=\d+", "resourceVersion=1", path)
        response = relay.upstream.urlopen(
            self.command,
            path,
            self.rfile.read(int(self.headers.get("Content-Length", 0))) or None,
            {key: self.headers[key] for key in _FORWARDED_HEADERS if key in self.headers},
            preload_content=not watching,
        )
        self.send_response(response.status)
        self.send_header("Content-Type", response.headers.get("Content-Type", "text/plain"))
        if watching:
            self._stream(response)
            return
        self.send_header("Content-Length", str(len(response.data)))
        self.end_headers()
        self.wfile.write(response.data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _forward

    def _stream(self, response):
        relay, missed = self.server, False
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        with relay.lock:
            relay.watches.add(self)
        with response:
            for line in response:
                with relay.lock:
                    if self not in relay.watches:
                        return
                    # No real watch skips an event and then delivers a later one.
                    if missed := missed or relay.discarding:
                        continue
                    if b'"reason":"Expired"' in line:
                        relay.expired.add(self.plural)
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(line), line))

    def finish(self):
        with self.server.lock:
            if self in self.server.watches:
                self.end(cleanly=True)
        super().finish()

    def end(self, *, cleanly):
        self.server.watches.discard(self)
        with suppress(OSError):
            self.wfile.write(b"0\r\n\r\n" if cleanly else b'ff\r\n{"type":"MODI')
            self.connection.shutdown(socket.SHUT_RDWR)
