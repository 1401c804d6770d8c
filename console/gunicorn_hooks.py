"""gunicorn's configuration in the embedded stack. The other settings are on its command line."""

from prometheus_client import REGISTRY

from chandlery.adapters import monitoring
from chandlery.adapters.home import Home


def post_worker_init(worker: object) -> None:
    from console.metrics import InstallationCollector  # Django is set up only in the worker.

    REGISTRY.register(InstallationCollector())
    monitoring.serve_in_stack(Home.from_environment(), "web")
