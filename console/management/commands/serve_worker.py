"""Runs the Celery worker in a pod."""

from typing import Any

from celery.signals import setup_logging
from django.core.management.base import BaseCommand

from chandlery.adapters import monitoring
from chandlery.adapters.environment import pod_ip
from console.celery import app


def _keep_our_logging(**_: object) -> None:
    """Does nothing. While this signal has a receiver, Celery leaves logging as it is."""


class Command(BaseCommand):
    help = "Runs a deployment's Celery worker, for `chandlery serve worker`."
    requires_system_checks = ()

    def handle(self, *_: Any, **__: Any) -> None:
        setup_logging.connect(_keep_our_logging)
        monitoring.serve(pod_ip())
        flags = ("--without-gossip", "--without-mingle", "--without-heartbeat")
        app.worker_main(["--quiet", "worker", "--pool=threads", *flags])
