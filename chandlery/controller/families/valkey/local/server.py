"""Runs Valkey on the local plane behind nginx, with Sentinel when it has replicas."""

import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from chandlery.adapters.dump_transfer import DumpChunks
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.supervisor import Program
from chandlery.adapters.tools import NGINX, VALKEY
from chandlery.contract.kinds.service_status import (
    ServiceCredential,
    ServiceEndpoint,
    StorageAccess,
)
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import Json
from chandlery.contract.quantities import MIB
from chandlery.controller.families.valkey import acl, config
from chandlery.controller.families.valkey.blueprint import (
    BLUEPRINT,
    CACHE,
    DEFAULT,
    READ_ONLY,
    REPLICAS,
)
from chandlery.controller.families.valkey.client import ScriptBusyError, connect
from chandlery.controller.families.valkey.local import dump, member_config, proxy, sentinel, storage
from chandlery.controller.families.valkey.shell import build_script_command
from chandlery.controller.planes.credentials import build_connection_values, get_password
from chandlery.controller.planes.interface import DriverError, ServerUnreachableError
from chandlery.controller.planes.local import nginx_proxy
from chandlery.controller.planes.local.layout import EngineLayout, member_part
from chandlery.controller.planes.local.server import (
    Command,
    MetricValues,
    Server,
    ServerState,
    run_as_engine_user,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN, EngineLogin

_SNAPSHOT_FILE = "dump.rdb"
_CATCH_UP_SECONDS = 30
_AOF_BASE_FILE = "appendonly.aof.1.base.rdb"


class ValkeyServer(Server):
    blueprint = BLUEPRINT
    toolsets = (VALKEY, NGINX)
    roles = {DEFAULT: (DEFAULT, None), READ_ONLY: (READ_ONLY, UserAccess.READ_ONLY)}  # noqa: RUF012
    storage_profile = storage.PROFILE
    backup_format = "valkey-rdb"
    dump_format = dump.DUMP_FORMAT
    pinned_release = VALKEY.packages[0].partition("==")[2]

    def prepare_command(
        self, layout: EngineLayout, ordinal: int, logins: Sequence[EngineLogin]
    ) -> Command:
        layout.write_config(
            config.ACL_FILE, acl.render_file(get_password(layout.engine, ADMIN_LOGIN), logins)
        )
        server = [
            VALKEY.program("valkey-server"),
            member_config.write_member_config(layout, ordinal),
        ]
        if len(layout.ordinals) == 1:
            return server
        others = (other for other in layout.ordinals if other != ordinal)
        variables = _script_environment(layout, ordinal) | {
            "OTHERS": " ".join(f"{LOOPBACK}:{layout.member_port(other)}" for other in others),
            "SETTINGS": member_config.settings_file(layout, ordinal),
            "ROUTE": layout.run_folder / nginx_proxy.UPSTREAM_FILE,
        }
        start = layout.write_config(
            "start.sh", build_script_command("client", "durability", "start_local")[-1]
        )
        assignments = (f"{key}={value}" for key, value in variables.items())
        # Sentinel has had it record its settings in its own file, and only arguments outrank that.
        limit = ["--maxclients", str(config.SERVER_MAXCLIENTS)]
        return ["env", *assignments, "sh", "-eu", start, *server, *limit]

    def sidecar_programs(self, layout: EngineLayout) -> list[Program]:
        return [proxy.build_program(layout), *sentinel.build_programs(layout)]

    def endpoint_ports(self, layout: EngineLayout) -> dict[str, list[int]]:
        return {name: [port] for name, port in proxy.endpoint_ports(layout).items()}

    def default_endpoint(self, layout: EngineLayout, role: str) -> str | None:
        return REPLICAS if role == READ_ONLY and len(layout.ordinals) > 1 else None

    def _connect(
        self, layout: EngineLayout, ordinal: int | None = None
    ) -> AbstractContextManager[Any]:
        """Connects past nginx and its limit: to one member, or else to the primary."""
        port = member_config.configured_port(layout, ordinal or _primary_ordinal(layout))
        return connect(
            port,
            layout.engine.secrets["ca.crt"],
            ADMIN_LOGIN,
            get_password(layout.engine, ADMIN_LOGIN),
        )

    def reconcile(self, layout: EngineLayout) -> ServerState:
        if len(layout.ordinals) == 1:
            info = self._reconcile_member(layout, 1)
            return ServerState(
                info["valkey_version"], at_connection_limit=_is_at_connection_limit(layout, info)
            )
        infos: dict[int, Json] = {}
        for ordinal in layout.ordinals:
            with suppress(ServerUnreachableError):
                infos[ordinal] = self._reconcile_member(layout, ordinal)
        sentinel.repair_route(layout, infos)
        primary = infos.get(_primary_ordinal(layout))
        if primary is None or primary["role"] != "master":
            raise ServerUnreachableError("The endpoint leads to no primary.")
        members = sentinel.observe_members(layout, infos, primary)
        late = ", ".join(
            f"{member.name} is {member.state}" for member in members if not member.ready
        )
        pending = (
            f"{late}." if late else "" if sentinel.is_failover_ready(layout) else "Arming failover."
        )
        return ServerState(
            primary["valkey_version"],
            members=members,
            pending_message=pending,
            at_connection_limit=_is_at_connection_limit(layout, primary),
        )

    def _reconcile_member(self, layout: EngineLayout, ordinal: int) -> Json:
        busy_since = f"busy-{ordinal}"
        try:
            with self._connect(layout, ordinal) as client:
                # Each time: a member's own file may hold older values.
                client.execute_command(
                    "CONFIG", "SET", *chain(*config.server_settings(layout.engine).items())
                )
                client.ping()  # INFO answers even while it loads its data.
                info: Json = client.info()
        except ScriptBusyError as busy:
            since = float(layout.read_config(busy_since) or time.time())
            layout.write_config(busy_since, str(since))
            # A script that has written cannot be killed, and tenants cannot stop the server.
            if time.time() - since > config.SCRIPT_TIMEOUT_SECONDS:
                layout.write_config(busy_since, "")
                layout.plane.supervisor.signal(layout.program_name(member_part(ordinal)), "KILL")
            raise ScriptBusyError(f"{busy} After five minutes the member is restarted.") from busy
        layout.write_config(busy_since, "")
        return info

    def reload_certificate(self, layout: EngineLayout) -> bool:
        for ordinal in layout.ordinals:
            with self._connect(layout, ordinal) as client:
                # Setting it reads all the files again, although the path is the same.
                client.config_set("tls-cert-file", str(layout.config_folder / "tls.crt"))
        sentinel.restart_all(layout)
        return True

    def admit_remote_clients(self, layout: EngineLayout) -> None:
        """Does nothing: Valkey's logins cannot be tied to an address."""

    def update_retained_engine(self, layout: EngineLayout, converge: Callable[[], bool]) -> bool:
        """Has it sync every write. Its other settings are only a guess, so they stay."""
        for ordinal in layout.ordinals:
            name = member_config.settings_file(layout, ordinal).name
            if "appendfsync" not in (text := layout.read_config(name)):
                layout.write_config(
                    name, text + config.format_directives({"appendfsync": "always"})
                )
            with suppress(ServerUnreachableError), self._connect(layout, ordinal) as client:
                client.config_set("appendfsync", "always")
        return True

    def settings_problem(self, layout: EngineLayout) -> str | None:
        return config.find_problem(layout.engine)

    def apply_logins(self, layout: EngineLayout, logins: Sequence[EngineLogin]) -> bool:
        layout.write_config(
            config.ACL_FILE, acl.render_file(get_password(layout.engine, ADMIN_LOGIN), logins)
        )
        reached = 0
        for ordinal in layout.ordinals:
            with suppress(ServerUnreachableError), self._connect(layout, ordinal) as client:
                client.acl_load()
                for login in (login for login in logins if not login.enabled):
                    client.client_kill_filter(user=login.username)
                reached += 1
        if not reached:
            raise ServerUnreachableError("No member answers.")
        return reached == len(layout.ordinals)

    def reclaim_storage(self, layout: EngineLayout, access: StorageAccess) -> None:
        free = layout.plane.disk_activity.read_state().free_bytes // len(layout.ordinals)
        for ordinal in layout.ordinals:
            with suppress(ServerUnreachableError), self._connect(layout, ordinal) as client:
                storage.rewrite_files(client, free)

    def log_in(self, layout: EngineLayout, username: str, password: str) -> None:
        port = member_config.configured_port(layout, _primary_ordinal(layout))
        with connect(port, layout.engine.secrets["ca.crt"], username, password) as client:
            client.ping()

    def connection_values(
        self, layout: EngineLayout, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        return build_connection_values(layout.engine, credential, endpoint.addresses[0], "rediss")

    def read_metrics(self, layout: EngineLayout, ordinal: int) -> MetricValues:
        with self._connect(layout, ordinal) as client:
            info = client.info()
        figures: MetricValues = {
            "connections": (info["connected_clients"] - 1, config.maxclients(layout.engine)),
            "commands": (info["total_commands_processed"], None),
            "dataset": (info["used_memory"], info["maxmemory"]),
        }
        if info.get("master_link_status") == "up":
            with suppress(ServerUnreachableError), self._connect(layout) as primary:
                ahead = primary.info("replication")["master_repl_offset"]
                figures["lag"] = max(ahead - info["master_repl_offset"], 0), None
        return figures

    def write_backup(self, layout: EngineLayout, folder: Path) -> None:
        variables = _script_environment(layout, _primary_ordinal(layout)) | {
            "HOSTS": LOOPBACK,
            "WORK": layout.make_engine_folder(folder),
            "VALKEYCLI_AUTH": get_password(layout.engine, ADMIN_LOGIN),
        }
        run_as_engine_user(layout, build_script_command("client", "dump"), env=variables)

    def stream_dump(self, layout: EngineLayout) -> DumpChunks:
        """Reads from a replica, if it has any. At the primary, Sentinel would take us for one."""
        primary = _primary_ordinal(layout)
        with self._connect(layout, primary) as client:
            info = client.info()
        source = primary if len(layout.ordinals) == 1 else None
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while not (source := source or self._find_replica(layout, info["master_repl_offset"])):
            if time.monotonic() > deadline:
                raise DriverError("No replica has caught up with the primary.")
            time.sleep(0.5)
            yield b""
        port = member_config.configured_port(layout, source)
        yield from dump.stream_snapshot(layout, port, info["valkey_version"])

    def _find_replica(self, layout: EngineLayout, offset: int) -> int | None:
        """Returns a replica that has every write up to the primary's `offset`."""
        for ordinal in layout.ordinals:
            with suppress(ServerUnreachableError), self._connect(layout, ordinal) as client:
                info = client.info("replication")
                if info.get("master_link_status") == "up" and info["master_repl_offset"] >= offset:
                    return ordinal
        return None

    def unpack_backup(self, layout: EngineLayout, backup: Path) -> None:
        """Installs the snapshot. With AOF on, Valkey reads only the log, so it becomes the base."""
        target = layout.data_folder() / _SNAPSHOT_FILE
        if layout.engine.configuration.parameters["appendonly"] == "yes":
            target = (
                layout.make_engine_folder(layout.data_folder() / "appendonlydir") / _AOF_BASE_FILE
            )
            target.with_name("appendonly.aof.manifest").write_text(
                f"file {_AOF_BASE_FILE} seq 1 type b\n"
            )
        shutil.copyfile(backup / _SNAPSHOT_FILE, target)
        if account := layout.account:
            for file in target.parent.iterdir():
                shutil.chown(file, account.uid, account.gid)

    def load_backup(self, layout: EngineLayout, backup: Path) -> None:
        """Refuses a new service that would evict keys at once, or refuse every write."""
        with self._connect(layout) as client:
            used = client.info("memory")["used_memory"]
        is_drill = layout.engine.provisioned
        must_fit = not (is_drill or layout.engine.has_source_memory)
        if must_fit and used > config.maxmemory(layout.engine):
            raise DriverError(
                config.too_small_message(layout.engine).format(needed=used // MIB + 1)
            )


def _primary_ordinal(layout: EngineLayout) -> int:
    """Returns the member to which the endpoint leads."""
    return nginx_proxy.get_routed_primary(layout, layout.ordinals) or 1


def _is_at_connection_limit(layout: EngineLayout, primary: Json) -> bool:
    """Connects as a tenant does, and says whether nginx refuses for the limit's sake."""
    engine = layout.engine
    try:
        with connect(
            proxy.endpoint_ports(layout)[CACHE],
            engine.secrets["ca.crt"],
            ADMIN_LOGIN,
            get_password(engine, ADMIN_LOGIN),
        ) as client:
            client.ping()
    except ServerUnreachableError:
        # Clients have come and gone since they were counted. With few, nginx itself is down.
        if primary["connected_clients"] <= config.maxclients(engine) // 2:
            raise
        return True
    return False


def _script_environment(layout: EngineLayout, ordinal: int) -> dict[str, str | Path]:
    return {
        **layout.environment,
        "PATH": f"{VALKEY.prefix / 'bin'}:{layout.environment['PATH']}",
        "ADMIN": ADMIN_LOGIN,
        "TLS": layout.config_folder,
        "PORT": str(member_config.server_port(layout, ordinal)),
    }
