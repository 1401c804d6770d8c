"""Stops an engine so that every member ends with every commit, and any can start first."""

from chandlery.controller.families.postgresql.local import pooler, sql
from chandlery.controller.families.postgresql.local.layout import Layout
from chandlery.controller.planes.local import door
from chandlery.controller.planes.local.layout import member_part


def step(layout: Layout) -> str:
    """Returns what is under way, or nothing once no member runs."""
    supervisor = layout.plane.supervisor
    doors = [layout.program_name(door.PART), *supervisor.states(layout.program_name(pooler.PART))]
    if not supervisor.stop_and_remove(doors):
        return "Closing the service's ports."
    programs = [layout.program_name(member_part(each)) for each in layout.existing_members()]
    states = supervisor.states(layout.program_name("member-"))
    untouched = all(name in states and states[name].state == "RUNNING" for name in programs)
    last = door.routed_to(layout, layout.existing_members()) if untouched else None
    primary = sql.probe(layout, last) if last else None
    if primary and any(each.lag_bytes for each in primary.replicas.values()):
        return "Waiting for the replicas to catch up."
    return "" if supervisor.stop_and_remove(programs) else "Stopping the members."
