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
    """Takes one step, once all members are ready. Returns a progress message, or "" if done."""
    desired = tuning.build_parameters(layout.engine)
    release = layout.engine.configuration.engine_version
    keys = [RELOAD_FINGERPRINT_SETTING, *_STARTUP_SETTINGS]
    configs: dict[int, sql.RunningConfig] = {}
    for ordinal in sorted(layout.existing_members(), key=lambda n: n == primary):
        if (running := sql.read_running_config(layout, ordinal, keys)) is None:
            return f"Waiting for {layout.member_name(ordinal)}."
        configs[ordinal] = running
    for ordinal, running in configs.items():
        if running.release != release:
            return _upgrade_member(layout, ordinal, moves=ordinal == primary and len(configs) > 1)
    if outdated := [
        ordinal
        for ordinal, running in configs.items()
        if running.settings[RELOAD_FINGERPRINT_SETTING] != desired[RELOAD_FINGERPRINT_SETTING]
        or running.file_settings.get(STARTUP_FINGERPRINT_SETTING)
        != desired[STARTUP_FINGERPRINT_SETTING]
    ]:
        # Patroni does not write out settings that reached it while PostgreSQL was starting.
        for ordinal in outdated:
            patroni_api.reload(layout, ordinal)
        return "Reloading the members' settings."
    stale = [
        ordinal
        for ordinal, running in configs.items()
        if any(running.settings[key] != desired[key] for key in _STARTUP_SETTINGS)
    ]
    if not stale:
        return ""
    # A replica cannot start with lower limits than its primary has.
    lowers = any(
        int(desired[key]) < int(configs[primary].settings[key]) for key in CLUSTER_WIDE_SETTINGS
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
