from chandlery.adapters import monitoring
from chandlery.adapters.environment import pod_ip
from chandlery.cli.serve.process import run_to_exit, set_up_django, stop_signal


def run() -> None:
    stop = stop_signal()
    set_up_django()
    from chandlery.core.mirror import sync

    monitoring.serve(pod_ip())
    run_to_exit(lambda: sync.run(stop))
