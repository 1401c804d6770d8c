"""Failover: a Sentinel beside each member, and nginx before them all."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from typing import Any

from chandlery.adapters.files import write_private
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.supervisor import Program, Stage
from chandlery.adapters.tools import VALKEY
from chandlery.contract.kinds.service_status import Member
from chandlery.contract.meta import Json
from chandlery.controller.families.valkey import config
from chandlery.controller.families.valkey.client import connect
from chandlery.controller.planes.credentials import password
from chandlery.controller.planes.local import door
from chandlery.controller.planes.local.layout import Layout
from chandlery.controller.planes.local.server import Unreachable
from chandlery.controller.planes.logins import ADMIN

# Sentinel calls it when a replica has been promoted. The last argument is that one's port.
_ROUTE = f"""#!/bin/sh
cd "${{0%/*}}/../run" || exit
echo "server {LOOPBACK}:$7;" >".primary-$$" && mv ".primary-$$" {door.UPSTREAM_FILE}
pid=$(cat {door.PID_FILE}) engine=${{PWD%/*}}
if grep -qaF "/${{engine##*/}}/" "/proc/$pid/cmdline"; then kill -HUP "$pid"; fi
"""


def _part(ordinal: int) -> str:
    return f"sentinel-{ordinal}"


def programs(layout: Layout) -> list[Program]:
    if len(layout.ordinals) == 1:
        return []
    layout.write_config("route.sh", _ROUTE).chmod(0o700)
    return [_program(layout, each) for each in layout.ordinals if layout.engine.plan.topology.ha]


def _program(layout: Layout, ordinal: int) -> Program:
    """Its file is written once: from then on Sentinel keeps its own state there."""
    folder, secret = (
        layout.make_engine_folder(layout.root / _part(ordinal)),
        password(layout.engine, ADMIN),
    )
    if not (file := folder / "sentinel.conf").exists():
        own = config.listening(layout, layout.port(_part(ordinal))) | {
            "dir": folder,
            "requirepass": secret,
        }
        watching = [
            *config.watching(
                LOOPBACK, layout.member_port(1), len(layout.ordinals) // 2 + 1, secret
            ),
            # From its own folder: Sentinel writes this back without quotes, which a space breaks.
            f"client-reconfig-script {config.GROUP} ../{layout.config_folder.name}/route.sh",
            *(
                f"known-replica {config.GROUP} {LOOPBACK} {layout.member_port(each)}"
                for each in layout.ordinals[1:]
            ),
        ]
        text = config.lines(own) + "".join(f"sentinel {each}\n" for each in watching)
        write_private(file, text, layout.plane.account)
    # As a door, it stops before the members do, and so starts no failover at a shutdown.
    return layout.build_program(
        _part(ordinal), [VALKEY.program("valkey-sentinel"), file], Stage.PROXY
    )


def _connect(layout: Layout, ordinal: int) -> AbstractContextManager[Any]:
    engine = layout.engine
    return connect(
        layout.port(_part(ordinal)), engine.secrets["ca.crt"], "default", password(engine, ADMIN)
    )


def route(layout: Layout, told: Mapping[int, Json]) -> None:
    """Mends a call of the script that was missed. `told` is each answering member's INFO."""
    primaries = [each for each, info in told.items() if info["role"] == "master"]
    routed = door.routed_to(layout, layout.ordinals)
    if len(primaries) == 1 and routed != primaries[0] and routed in told:
        door.route_to(layout, primaries[0])


def members(layout: Layout, told: Mapping[int, Json], primary: Json) -> list[Member]:
    found, streaming = [], []
    for ordinal in layout.ordinals:
        name, info = layout.member_name(ordinal), told.get(ordinal, {})
        if info.get("run_id") == primary["run_id"]:
            found.append(Member(name=name, role="primary", ready=True, state="serving"))
        elif (
            info.get("master_link_status") == "up"
            and info["master_replid"] == primary["master_replid"]
        ):
            lag = max(primary["master_repl_offset"] - info["master_repl_offset"], 0)
            found.append(
                Member(name=name, role="replica", ready=True, state="streaming", lag_bytes=lag)
            )
            streaming.append(ordinal)
        else:
            found.append(
                Member(
                    name=name,
                    role="replica",
                    ready=False,
                    state="connecting" if info else "starting",
                )
            )
    door.read_from(layout, streaming)
    return found


def is_armed(layout: Layout) -> bool:
    """Whether every Sentinel knows all the others."""
    with suppress(Unreachable):
        for ordinal in layout.ordinals if layout.engine.plan.topology.ha else ():
            with _connect(layout, ordinal) as client:
                if (
                    client.sentinel_master(config.GROUP)["num-other-sentinels"]
                    < len(layout.ordinals) - 1
                ):
                    return False
        return True
    return False
