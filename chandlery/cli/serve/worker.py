from celery.signals import setup_logging

from chandlery.adapters import monitoring
from chandlery.adapters.environment import pod_ip
from chandlery.adapters.shutdown import set_up_django


def _keep_our_logging(**_: object) -> None:
    """While this signal has a receiver, Celery leaves logging as it is."""


def run() -> None:
    set_up_django()
    from console.celery import app

    setup_logging.connect(_keep_our_logging)
    monitoring.serve(pod_ip())
    alone = ("--without-gossip", "--without-mingle", "--without-heartbeat")
    app.worker_main(["--quiet", "worker", "--pool=threads", *alone])
