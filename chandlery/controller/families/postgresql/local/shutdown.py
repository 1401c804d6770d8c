"""Stops an engine so that every member ends with every commit, and any can start first."""

from chandlery.controller.families.postgresql.local import pooler, sql
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.local import nginx_proxy
from chandlery.controller.planes.local.layout import member_part


def stop_one_step(layout: PostgresqlLayout) -> str:
    """Returns what is under way, or nothing once no member runs."""
    supervisor = layout.plane.supervisor
    doors = [
        layout.program_name(nginx_proxy.PROGRAM_PART),
        *supervisor.states(layout.program_name(pooler.PART_PREFIX)),
    ]
    if not supervisor.stop_and_remove(doors):
        return "Closing the service's ports."
    programs = [layout.program_name(member_part(each)) for each in layout.existing_members()]
    states = supervisor.states(layout.program_name("member-"))
    untouched = all(name in states and states[name].state == "RUNNING" for name in programs)
    last = nginx_proxy.get_routed_primary(layout, layout.existing_members()) if untouched else None
    primary = sql.probe_primary(layout, last) if last else None
    if primary and any(each.lag_bytes for each in primary.replicas.values()):
        return "Waiting for the replicas to catch up."
    return "" if supervisor.stop_and_remove(programs) else "Stopping the members."
