"""A loopback TCP relay in front of a test's own S3 server, which can be down or slow."""

import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from urllib.parse import urlsplit

from chandlery.adapters.ports import LOOPBACK


def keys_of(bucket):
    return {"AWS_ACCESS_KEY_ID": bucket.key_id, "AWS_SECRET_ACCESS_KEY": bucket.secret_key}


def run_set_store(stack, bucket, *options):
    address = ("--endpoint", bucket.endpoint, "--bucket", bucket.name)
    return stack.run("backup-store", "set", *address, *options, **keys_of(bucket))


def until_stored(tenant, backup):
    tenant.until(backup, lambda now: now["status"].get("storeCopy", {}).get("phase") == "Stored")


class StoreRelay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, bucket):
        super().__init__((LOOPBACK, 0), _Connection)
        self.upstream_port = urlsplit(bucket.endpoint).port
        self.bucket = replace(bucket, endpoint=f"http://{LOOPBACK}:{self.server_address[1]}")
        self.is_down, self.bytes_per_second, self.requests = False, None, 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.is_down = True
        self.shutdown()
        self.server_close()

    @contextmanager
    def down(self):
        self.is_down = True
        try:
            yield
        finally:
            self.is_down = False

    @contextmanager
    def slow(self, bytes_per_second):
        """Limits what each connection uploads."""
        self.bytes_per_second = bytes_per_second
        try:
            yield
        finally:
            self.bytes_per_second = None


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection((LOOPBACK, self.server.upstream_port)) as upstream:
            answers = threading.Thread(target=self._forward, args=(upstream, self.request))
            answers.daemon = True
            answers.start()
            self._forward(self.request, upstream)
            answers.join()

    def _forward(self, source, target):
        relay = self.server
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(2**16)) and not relay.is_down:
                if source is self.request:
                    relay.requests += b" HTTP/1.1\r\n" in data
                    if rate := relay.bytes_per_second:
                        time.sleep(len(data) / rate)
                target.sendall(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
