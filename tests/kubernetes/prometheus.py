"""A real Prometheus on loopback, which scrapes a file."""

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
    ensure_installed([PROMETHEUS])
    (metrics_file := folder / "metrics").touch()
    exporter = ThreadingHTTPServer((LOOPBACK, 0), partial(_Quiet, directory=folder))
    threading.Thread(target=exporter.serve_forever, daemon=True).start()
    job = {
        "job_name": "file",
        "scrape_interval": "1s",
        "static_configs": [{"targets": [f"{LOOPBACK}:{exporter.server_port}"]}],
    }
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
            yield f"http://{LOOPBACK}:{port}", metrics_file
        finally:
            process.kill()
            exporter.shutdown()


def _is_ready(port):
    return (
        not is_port_free(port)
        and urllib3.request("GET", f"http://{LOOPBACK}:{port}/-/ready").status == 200
    )
