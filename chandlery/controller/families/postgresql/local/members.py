"""Observes an engine's members, and grows or shrinks their number by one step."""

from collections.abc import Mapping

from chandlery.adapters.supervisor import ProgramState
from chandlery.contract.kinds.service_status import Member
from chandlery.controller.families.postgresql.local import patroni, patroni_api, storage
from chandlery.controller.families.postgresql.local.coordinator import Coordinator
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.families.postgresql.local.sql import PrimaryState
from chandlery.controller.planes.local.layout import member_part
from chandlery.controller.planes.local.plane import remove_tree

PRIMARY = "primary"
SYNCHRONOUS = "synchronous"
_STARTING, _FAILING = "starting", "failing to start"
# Each completes "orders-1 is …", which most of Patroni's own names for its states do not.
_STATES_BY_PATRONI_STATE = {
    "running": "connecting",
    "creating replica": "copying its data",
    "restarting": "restarting",
    "stopping": "stopping",
    "stop failed": "failing to stop",
    "crashed": "recovering from a crash",
}


def observe(
    layout: PostgresqlLayout, primary: PrimaryState | None, programs: Mapping[str, ProgramState]
) -> dict[int, Member]:
    members = {n: _observe_member(layout, n, primary, programs) for n in layout.existing_members()}
    if primary is None:
        _set_lag_without_primary(layout, members)
    return members


def _set_lag_without_primary(layout: PostgresqlLayout, members: Mapping[int, Member]) -> None:
    """Measures lag against the most advanced replica. A `Failover` chooses its target by it."""
    positions = {
        ordinal: position
        for ordinal, member in members.items()
        if (member.role, member.state) == ("replica", "connecting")
        and (position := patroni_api.replica_position(layout, ordinal))
    }
    for ordinal, position in positions.items():
        members[ordinal].lag_bytes = max(positions.values()) - position


def _observe_member(
    layout: PostgresqlLayout,
    ordinal: int,
    primary: PrimaryState | None,
    programs: Mapping[str, ProgramState],
) -> Member:
    name = layout.member_name(ordinal)
    if primary and primary.port == layout.member_port(ordinal):
        return Member(name=name, role=PRIMARY, ready=True, state="serving")
    if primary and (replica := primary.replicas.get(name)):
        # Commits wait for it a moment before Patroni records that it may take over.
        synchronous = replica.synchronous and patroni_api.get_health(layout, ordinal).get(
            "sync_standby"
        )
        role = SYNCHRONOUS if synchronous else "replica"
        return Member(
            name=name, role=role, ready=True, state="streaming", lag_bytes=replica.lag_bytes
        )
    health = patroni_api.get_health(layout, ordinal)
    program = programs.get(layout.program_name(member_part(ordinal)))
    state = describe_state(
        health.get("state", ""), is_crashing=bool(program and program.is_crashing)
    )
    role = PRIMARY if health.get("role") == PRIMARY and health["state"] == "running" else "replica"
    return Member(name=name, role=role, ready=False, state=state)


def describe_state(patroni_state: str, *, is_crashing: bool) -> str:
    """Words the state of a member that is not ready. `is_crashing` is about its Patroni."""
    other = _FAILING if is_crashing or "failed" in patroni_state else _STARTING
    return _STATES_BY_PATRONI_STATE.get(patroni_state, other)


def scale_one_step(
    layout: PostgresqlLayout, etcd: Coordinator, members: Mapping[int, Member]
) -> None:
    engine = layout.engine
    desired = range(1, engine.configuration.instances + 1)
    absent = [n for n in desired if n not in members]
    if not all(members[n].ready for n in desired if n in members):
        return
    if absent:
        if _lacks_room(layout, members):
            return
        # A new service's replicas start together; a serving primary feeds one copy at a time.
        for ordinal in absent if members and not engine.provisioned else absent[:1]:
            layout.plane.supervisor.run(patroni.prepare_member(layout, etcd, ordinal))
    elif surplus := [n for n in members if n not in desired]:
        # Replicas go first, so that a primary that must move can only move to a member that stays.
        last = max(surplus, key=lambda n: (members[n].role != PRIMARY, n))
        if members[last].role == PRIMARY:
            patroni_api.switch_over(layout, last)
        else:
            _remove_member(layout, last)


def _lacks_room(layout: PostgresqlLayout, members: Mapping[int, Member]) -> bool:
    return bool(members) and layout.engine.provisioned and not storage.has_room_for_member(layout)


def _remove_member(layout: PostgresqlLayout, ordinal: int) -> None:
    if layout.plane.supervisor.stop_and_remove([layout.program_name(member_part(ordinal))]):
        remove_tree(layout.member_folder(ordinal))
        layout.member_config(ordinal).unlink()


def describe_pending(layout: PostgresqlLayout, members: Mapping[int, Member]) -> str:
    """Describes what keeps the members from matching the configuration, or returns ""."""
    desired, plan = layout.engine.configuration.instances, layout.engine.plan
    if late := [
        f"{m.name} is {m.state}" for n, m in members.items() if n <= desired and not m.ready
    ]:
        return f"{', '.join(late)}."
    if absent := [n for n in range(1, desired + 1) if n not in members]:
        doing = "Waiting for room on the disk to add" if _lacks_room(layout, members) else "Adding"
        return f"{doing} {layout.member_name(absent[0])}."
    if len(members) > desired:
        return f"Removing {', '.join(m.name for n, m in members.items() if n > desired)}."
    if sum(m.role == SYNCHRONOUS for m in members.values()) < plan.topology.synchronous_standbys:
        return "Waiting for a replica to become synchronous."
    if desired > 1 and not {m.name for m in members.values()} <= patroni_api.failover_candidates(
        layout, desired
    ):
        return "Arming failover."
    return ""
