from chandlery.adapters import monitoring
from chandlery.adapters.environment import pod_ip
from chandlery.adapters.shutdown import create_stop_event, run_and_exit, set_up_django


def run() -> None:
    stop = create_stop_event()
    set_up_django()
    from chandlery.core.mirror import sync

    monitoring.serve(pod_ip())
    run_and_exit(lambda: sync.run(stop))
