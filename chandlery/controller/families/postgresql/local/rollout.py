"""Brings the members to a new release or new settings, one restart at a time."""

from chandlery.controller.families.postgresql.local import patroni_api, sql, tuning
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.families.postgresql.local.tuning import (
    RELOAD_FINGERPRINT_SETTING,
    STARTUP_FINGERPRINT_SETTING,
)
from chandlery.controller.families.postgresql.settings import CLUSTER_WIDE_SETTINGS
from chandlery.controller.planes.local.layout import member_part

_STARTUP_SETTINGS = (STARTUP_FINGERPRINT_SETTING, *CLUSTER_WIDE_SETTINGS)


def roll_out_one_step(layout: PostgresqlLayout, primary: int) -> str:
    """Every member is ready. Returns what is under way, or nothing if all of them match."""
    wanted, release = (
        tuning.build_parameters(layout.engine),
        layout.engine.configuration.engine_version,
    )
    found: dict[int, sql.RunningConfig] = {}
    for each in sorted(layout.existing_members(), key=lambda each: each == primary):
        if (
            running := sql.read_running_config(
                layout, each, [RELOAD_FINGERPRINT_SETTING, *_STARTUP_SETTINGS]
            )
        ) is None:
            return f"Waiting for {layout.member_name(each)}."
        found[each] = running
    for each, running in found.items():
        if running.release != release:
            return _upgrade_member(layout, each, moves=each == primary and len(found) > 1)
    if uninformed := [
        each
        for each, running in found.items()
        if running.settings[RELOAD_FINGERPRINT_SETTING] != wanted[RELOAD_FINGERPRINT_SETTING]
        or running.file_settings.get(STARTUP_FINGERPRINT_SETTING)
        != wanted[STARTUP_FINGERPRINT_SETTING]
    ]:
        # Patroni does not write out settings that reached it while PostgreSQL was starting.
        for each in uninformed:
            patroni_api.reload(layout, each)
        return "Handing the settings to the members."
    stale = [
        each
        for each, running in found.items()
        if any(running.settings[key] != wanted[key] for key in _STARTUP_SETTINGS)
    ]
    if not stale:
        return ""
    # A replica cannot start with lower limits than its primary has.
    lowers = any(
        int(wanted[key]) < int(found[primary].settings[key]) for key in CLUSTER_WIDE_SETTINGS
    )
    patroni_api.restart(layout, first := primary if lowers else stale[0])
    return f"Restarting {layout.member_name(first)}."


def _upgrade_member(layout: PostgresqlLayout, ordinal: int, *, moves: bool) -> str:
    if moves and layout.engine.plan.topology.ha:
        patroni_api.switch_over(layout, ordinal)
        return "Moving the primary to an upgraded member."
    # Patroni reads where its programs are only when it starts. The next step starts it again.
    layout.plane.supervisor.stop(layout.program_name(member_part(ordinal)))
    return f"Restarting {layout.member_name(ordinal)} on the new release."
