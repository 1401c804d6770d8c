"""Brings the members to a new release or new settings, one restart at a time."""

from chandlery.controller.families.postgresql.local import patroni_api, sql, tuning
from chandlery.controller.families.postgresql.local.layout import Layout
from chandlery.controller.families.postgresql.local.tuning import RELOADED_WITH, STARTED_WITH
from chandlery.controller.families.postgresql.settings import SHARED
from chandlery.controller.planes.local.layout import member_part

_AT_START = (STARTED_WITH, *SHARED)


def step(layout: Layout, primary: int) -> str:
    """Every member is ready. Returns what is under way, or nothing if all of them match."""
    wanted, release = tuning.parameters(layout.engine), layout.engine.configuration.engine_version
    found: dict[int, sql.Running] = {}
    for each in sorted(layout.existing_members(), key=lambda each: each == primary):
        if (running := sql.running(layout, each, [RELOADED_WITH, *_AT_START])) is None:
            return f"Waiting for {layout.member_name(each)}."
        found[each] = running
    for each, running in found.items():
        if running.release != release:
            return _upgrade(layout, each, moves=each == primary and len(found) > 1)
    if uninformed := [
        each
        for each, running in found.items()
        if running.settings[RELOADED_WITH] != wanted[RELOADED_WITH]
        or running.file_settings.get(STARTED_WITH) != wanted[STARTED_WITH]
    ]:
        # Patroni does not write out settings that reached it while PostgreSQL was starting.
        for each in uninformed:
            patroni_api.reload(layout, each)
        return "Handing the settings to the members."
    stale = [
        each
        for each, running in found.items()
        if any(running.settings[key] != wanted[key] for key in _AT_START)
    ]
    if not stale:
        return ""
    # A replica cannot start with lower limits than its primary has.
    lowers = any(int(wanted[key]) < int(found[primary].settings[key]) for key in SHARED)
    patroni_api.restart(layout, first := primary if lowers else stale[0])
    return f"Restarting {layout.member_name(first)}."


def _upgrade(layout: Layout, ordinal: int, *, moves: bool) -> str:
    if moves and layout.engine.plan.topology.ha:
        patroni_api.switch_over(layout, ordinal)
        return "Moving the primary to an upgraded member."
    # Patroni reads where its programs are only when it starts. The next step starts it again.
    layout.plane.supervisor.stop(layout.program_name(member_part(ordinal)))
    return f"Restarting {layout.member_name(ordinal)} on the new release."
