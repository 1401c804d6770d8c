"""Failover: a Sentinel beside each member, and nginx before them all."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from typing import Any

from chandlery.adapters.files import write_private
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.supervisor import Program, ProgramStage
from chandlery.adapters.tools import VALKEY
from chandlery.contract.kinds.service_status import Member
from chandlery.contract.meta import Json
from chandlery.controller.families.valkey import config
from chandlery.controller.families.valkey.client import connect
from chandlery.controller.families.valkey.local import member_config
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import ServerUnreachableError
from chandlery.controller.planes.local import nginx_proxy
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.logins import ADMIN_LOGIN

# Sentinel calls it when a replica has been promoted. The last argument is that one's port.
_ROUTE_SCRIPT = f"""#!/bin/sh
cd "${{0%/*}}/../run" || exit
echo "server {LOOPBACK}:$7;" >".primary-$$" && mv ".primary-$$" {nginx_proxy.UPSTREAM_FILE}
pid=$(cat {nginx_proxy.PID_FILE}) engine=${{PWD%/*}}
if grep -qaF "/${{engine##*/}}/" "/proc/$pid/cmdline"; then kill -HUP "$pid"; fi
"""


def _part_name(ordinal: int) -> str:
    return f"sentinel-{ordinal}"


def build_programs(layout: EngineLayout) -> list[Program]:
    if len(layout.ordinals) == 1:
        return []
    layout.write_config("route.sh", _ROUTE_SCRIPT).chmod(0o700)
    return [
        _build_program(layout, ordinal)
        for ordinal in layout.ordinals
        if layout.engine.plan.topology.ha
    ]


def _build_program(layout: EngineLayout, ordinal: int) -> Program:
    """Builds a Sentinel. Its file is written once, since Sentinel then keeps its state there."""
    folder, secret = (
        layout.make_engine_folder(layout.root / _part_name(ordinal)),
        get_password(layout.engine, ADMIN_LOGIN),
    )
    if not (file := folder / "sentinel.conf").exists():
        directives = member_config.listen_directives(layout, layout.port(_part_name(ordinal))) | {
            "dir": folder,
            "requirepass": secret,
        }
        watching = [
            *config.sentinel_directives(
                LOOPBACK, layout.member_port(1), len(layout.ordinals) // 2 + 1, secret
            ),
            # From its own folder: Sentinel writes this back without quotes, which a space breaks.
            f"client-reconfig-script {config.SENTINEL_GROUP}"
            f" ../{layout.config_folder.name}/route.sh",
            *(
                f"known-replica {config.SENTINEL_GROUP} {LOOPBACK} {layout.member_port(replica)}"
                for replica in layout.ordinals[1:]
            ),
        ]
        text = config.format_directives(directives) + "".join(
            f"sentinel {line}\n" for line in watching
        )
        write_private(file, text, layout.account)
    # In the proxy stage it stops before the members do, and so starts no failover at a shutdown.
    return layout.build_program(
        _part_name(ordinal), [VALKEY.program("valkey-sentinel"), file], ProgramStage.PROXY
    )


def _connect(layout: EngineLayout, ordinal: int) -> AbstractContextManager[Any]:
    engine = layout.engine
    return connect(
        layout.port(_part_name(ordinal)),
        engine.secrets["ca.crt"],
        "default",
        get_password(engine, ADMIN_LOGIN),
    )


def restart_all(layout: EngineLayout) -> None:
    """Restarts the Sentinels, which cannot reload a certificate. No tenant connects to them."""
    for ordinal in layout.ordinals:
        layout.plane.supervisor.signal(layout.program_name(_part_name(ordinal)), "TERM")


def repair_route(layout: EngineLayout, infos: Mapping[int, Json]) -> None:
    """Fixes nginx's route if Sentinel's script was missed. `infos` holds each member's INFO."""
    primaries = [ordinal for ordinal, info in infos.items() if info["role"] == "master"]
    routed = nginx_proxy.get_routed_primary(layout, layout.ordinals)
    if len(primaries) == 1 and routed != primaries[0] and routed in infos:
        nginx_proxy.route_to_primary(layout, primaries[0])


def observe_members(layout: EngineLayout, infos: Mapping[int, Json], primary: Json) -> list[Member]:
    members, streaming = [], []
    for ordinal in layout.ordinals:
        name, info = layout.member_name(ordinal), infos.get(ordinal, {})
        if info.get("run_id") == primary["run_id"]:
            members.append(Member(name=name, role="primary", ready=True, state="serving"))
        elif (
            info.get("master_link_status") == "up"
            and info["master_replid"] == primary["master_replid"]
        ):
            lag = max(primary["master_repl_offset"] - info["master_repl_offset"], 0)
            members.append(
                Member(name=name, role="replica", ready=True, state="streaming", lag_bytes=lag)
            )
            streaming.append(ordinal)
        else:
            members.append(
                Member(
                    name=name,
                    role="replica",
                    ready=False,
                    state="connecting" if info else "starting",
                )
            )
    nginx_proxy.set_read_replicas(layout, streaming)
    return members


def is_failover_ready(layout: EngineLayout) -> bool:
    """Whether every Sentinel knows all the others."""
    with suppress(ServerUnreachableError):
        for ordinal in layout.ordinals if layout.engine.plan.topology.ha else ():
            with _connect(layout, ordinal) as client:
                if (
                    client.sentinel_master(config.SENTINEL_GROUP)["num-other-sentinels"]
                    < len(layout.ordinals) - 1
                ):
                    return False
        return True
    return False
