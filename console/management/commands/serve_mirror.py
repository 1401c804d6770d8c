"""Runs the mirror in a pod."""

from typing import Any

from django.core.management.base import BaseCommand

from chandlery.adapters import monitoring
from chandlery.adapters.environment import pod_ip
from chandlery.adapters.shutdown import create_stop_event, run_and_exit
from chandlery.core.mirror import sync


class Command(BaseCommand):
    help = "Runs a deployment's mirror, for `chandlery serve mirror`."
    requires_system_checks = ()
    # The caller listens for signals from before Django is set up, which takes seconds.
    stealth_options = ("stop",)

    def handle(self, *_: Any, **options: Any) -> None:
        stop = options.get("stop") or create_stop_event()
        monitoring.serve(pod_ip())
        run_and_exit(lambda: sync.run(stop))
