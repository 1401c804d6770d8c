"""A real Prometheus on loopback, which scrapes a file or a given address."""

import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import urllib3
import yaml

from chandlery.adapters.ports import LOOPBACK, is_port_free
from chandlery.adapters.tools import Toolset, ensure_installed
from tests.helpers.stack import free_port
from tests.helpers.waiting import eventually

PROMETHEUS = Toolset("prometheus", ("prometheus==2.34.0",))


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def running_prometheus(folder):
    """Yields its URL, and the file."""
    (metrics_file := folder / "metrics").touch()
    exporter = ThreadingHTTPServer((LOOPBACK, 0), partial(_Quiet, directory=folder))
    threading.Thread(target=exporter.serve_forever, daemon=True).start()
    try:
        with scraping(f"{LOOPBACK}:{exporter.server_port}", folder) as url:
            yield url, metrics_file
    finally:
        exporter.shutdown()


@contextmanager
def scraping(target, folder):
    """Yields the URL of a Prometheus that scrapes `target`."""
    ensure_installed([PROMETHEUS])
    job = {"job_name": "file", "scrape_interval": "1s", "static_configs": [{"targets": [target]}]}
    (folder / "prometheus.yml").write_text(yaml.safe_dump({"scrape_configs": [job]}))
    port = free_port()
    command = [
        PROMETHEUS.program("prometheus"),
        f"--web.listen-address={LOOPBACK}:{port}",
        "--log.level=error",
    ]
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            eventually(lambda: _is_ready(port))
            yield f"http://{LOOPBACK}:{port}"
        finally:
            process.kill()


def _is_ready(port):
    return (
        not is_port_free(port)
        and urllib3.request("GET", f"http://{LOOPBACK}:{port}/-/ready").status == 200
    )
