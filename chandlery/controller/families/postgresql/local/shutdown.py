"""Stops an engine so that every member ends with every commit, and any can start first."""

from chandlery.controller.families.postgresql.local import pooler, sql
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.local import nginx_proxy
from chandlery.controller.planes.local.layout import member_part


def stop_one_step(layout: PostgresqlLayout) -> str:
    """Takes one step of the shutdown. Returns a progress message, or "" once no member runs."""
    supervisor = layout.plane.supervisor
    proxies = [
        layout.program_name(nginx_proxy.PROGRAM_PART),
        *supervisor.states(layout.program_name(pooler.PART_PREFIX)),
    ]
    if not supervisor.stop_and_remove(proxies):
        return "Closing the service's ports."
    programs = [layout.program_name(member_part(n)) for n in layout.existing_members()]
    states = supervisor.states(layout.program_name("member-"))
    running = all(name in states and states[name].state == "RUNNING" for name in programs)
    last = nginx_proxy.get_routed_primary(layout, layout.existing_members()) if running else None
    primary = sql.probe_primary(layout, last) if last else None
    if primary and any(replica.lag_bytes for replica in primary.replicas.values()):
        return "Waiting for the replicas to catch up."
    return "" if supervisor.stop_and_remove(programs) else "Stopping the members."
