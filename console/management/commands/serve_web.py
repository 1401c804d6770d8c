"""Runs the web server in a pod, under gunicorn."""

from typing import Any

from django.core.handlers.wsgi import WSGIHandler
from django.core.management.base import BaseCommand
from gunicorn.app.base import BaseApplication
from prometheus_client import REGISTRY

from chandlery.adapters import json_logs, monitoring
from chandlery.adapters.environment import pod_ip
from chandlery.adapters.ports import format_address
from console.metrics import InstallationCollector

PORT = 8000


def _serve_metrics(worker: object) -> None:
    REGISTRY.register(InstallationCollector())
    monitoring.serve(pod_ip())


class GunicornServer(BaseApplication):  # type: ignore[misc]
    def load_config(self) -> None:
        settings = {
            "bind": format_address(pod_ip(), PORT),
            # One process, so that its metrics are the pod's. Scale by adding pods.
            "workers": 1,
            "threads": 8,
            # Longer than an ingress's idle timeout, so that it never reuses a closed connection.
            "keepalive": 75,
            "graceful_timeout": 20,
            "control_socket_disable": True,
            "logconfig_dict": json_logs.logging_config(),
            "post_worker_init": _serve_metrics,
        }
        for name, value in settings.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIHandler:
        return WSGIHandler()


class Command(BaseCommand):
    help = "Runs a deployment's web server, for `chandlery serve web`."
    requires_system_checks = ()

    def handle(self, *_: Any, **__: Any) -> None:
        GunicornServer().run()
