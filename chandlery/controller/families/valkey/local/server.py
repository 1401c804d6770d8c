import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.supervisor import Program
from chandlery.adapters.tools import NGINX, VALKEY, Toolset
from chandlery.contract.kinds.service_status import Credential, Endpoint
from chandlery.contract.kinds.user import Access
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
from chandlery.controller.families.valkey.client import Busy, connect
from chandlery.controller.families.valkey.local import proxy, sentinel
from chandlery.controller.families.valkey.shell import script
from chandlery.controller.planes.credentials import delivered, password
from chandlery.controller.planes.interface import DriverError, Engine
from chandlery.controller.planes.local import door
from chandlery.controller.planes.local.layout import Layout, member_part
from chandlery.controller.planes.local.server import (
    Command,
    Figures,
    Server,
    Sight,
    Unreachable,
    run,
)
from chandlery.controller.planes.logins import ADMIN, Login

_SCRIPT_SECONDS = 300
_SNAPSHOT = "dump.rdb"
_BASE = "appendonly.aof.1.base.rdb"


class Valkey(Server):
    blueprint = BLUEPRINT
    roles = {DEFAULT: (DEFAULT, None), READ_ONLY: (READ_ONLY, Access.READ_ONLY)}  # noqa: RUF012
    backup_format = "valkey-rdb"
    pinned_release = VALKEY.packages[0].partition("==")[2]

    def toolsets(self, engine: Engine) -> Sequence[Toolset]:
        return VALKEY, NGINX

    def prepare_command(self, layout: Layout, ordinal: int, logins: Sequence[Login]) -> Command:
        layout.write_config(config.ACL_FILE, acl.text_of(password(layout.engine, ADMIN), logins))
        server = [VALKEY.program("valkey-server"), config.write(layout, ordinal)]
        if len(layout.ordinals) == 1:
            return server
        others = (each for each in layout.ordinals if each != ordinal)
        variables = _script_variables(layout, ordinal) | {
            "OTHERS": " ".join(f"{LOOPBACK}:{layout.member_port(each)}" for each in others),
            "SETTINGS": config.settings_file(layout, ordinal),
            "ROUTE": layout.run_folder / door.UPSTREAM_FILE,
        }
        start = layout.write_config("start.sh", script("asking", "outlived", "start")[-1])
        assignments = (f"{key}={value}" for key, value in variables.items())
        # Sentinel has had it record its settings in its own file, and only arguments outrank that.
        limit = ["--maxclients", str(config.SERVER_MAXCLIENTS)]
        return ["env", *assignments, "sh", "-eu", start, *server, *limit]

    def sidecar_programs(self, layout: Layout) -> list[Program]:
        return [proxy.program(layout), *sentinel.programs(layout)]

    def endpoint_ports(self, layout: Layout) -> dict[str, list[int]]:
        return {name: [port] for name, port in proxy.ports(layout).items()}

    def default_endpoint(self, layout: Layout, role: str) -> str | None:
        return REPLICAS if role == READ_ONLY and len(layout.ordinals) > 1 else None

    def _connect(self, layout: Layout, ordinal: int | None = None) -> AbstractContextManager[Any]:
        """Connects past nginx and its limit: to one member, or else to the primary."""
        port = config.configured_port(layout, ordinal or _primary(layout))
        return connect(port, layout.engine.secrets["ca.crt"], ADMIN, password(layout.engine, ADMIN))

    def reconcile(self, layout: Layout) -> Sight:
        if len(layout.ordinals) == 1:
            info = self._reconcile_member(layout, 1)
            return Sight(info["valkey_version"], at_connection_limit=_is_full(layout, info))
        told: dict[int, Json] = {}
        for ordinal in layout.ordinals:
            with suppress(Unreachable):
                told[ordinal] = self._reconcile_member(layout, ordinal)
        sentinel.route(layout, told)
        primary = told.get(_primary(layout))
        if primary is None or primary["role"] != "master":
            raise Unreachable("The endpoint leads to no primary.")
        members = sentinel.members(layout, told, primary)
        late = ", ".join(f"{each.name} is {each.state}" for each in members if not each.ready)
        missing = f"{late}." if late else "" if sentinel.is_armed(layout) else "Arming failover."
        return Sight(
            primary["valkey_version"],
            members=members,
            pending_message=missing,
            at_connection_limit=_is_full(layout, primary),
        )

    def _reconcile_member(self, layout: Layout, ordinal: int) -> Json:
        busy_since = f"busy-{ordinal}"
        try:
            with self._connect(layout, ordinal) as client:
                # Each time: a member's own file may hold older values.
                client.execute_command(
                    "CONFIG", "SET", *chain(*config.server_settings(layout.engine).items())
                )
                client.ping()  # INFO answers even while it loads its data.
                info: Json = client.info()
        except Busy as busy:
            since = float(layout.read_config(busy_since) or time.time())
            layout.write_config(busy_since, str(since))
            # A script that has written cannot be killed, and tenants cannot stop the server.
            if time.time() - since > _SCRIPT_SECONDS:
                layout.write_config(busy_since, "")
                layout.plane.supervisor.signal(layout.program_name(member_part(ordinal)), "KILL")
            raise Busy(f"{busy} After five minutes the member is restarted.") from busy
        layout.write_config(busy_since, "")
        return info

    def update_retained_engine(self, layout: Layout, converge: Callable[[], bool]) -> bool:
        """Has it sync every write. Its other settings are only a guess, so they stay."""
        for ordinal in layout.ordinals:
            name = config.settings_file(layout, ordinal).name
            if "appendfsync" not in (text := layout.read_config(name)):
                layout.write_config(name, text + config.lines({"appendfsync": "always"}))
            with suppress(Unreachable), self._connect(layout, ordinal) as client:
                client.config_set("appendfsync", "always")
        return True

    def settings_problem(self, layout: Layout) -> str | None:
        return config.problem(layout.engine)

    def apply_logins(self, layout: Layout, logins: Sequence[Login]) -> bool:
        layout.write_config(config.ACL_FILE, acl.text_of(password(layout.engine, ADMIN), logins))
        reached = 0
        for ordinal in layout.ordinals:
            with suppress(Unreachable), self._connect(layout, ordinal) as client:
                client.acl_load()
                for each in (each for each in logins if not each.enabled):
                    client.client_kill_filter(user=each.username)
                reached += 1
        if not reached:
            raise Unreachable("No member answers.")
        return reached == len(layout.ordinals)

    def log_in(self, layout: Layout, username: str, password: str) -> None:
        port = config.configured_port(layout, _primary(layout))
        with connect(port, layout.engine.secrets["ca.crt"], username, password) as client:
            client.ping()

    def connection_values(
        self, layout: Layout, credential: Credential, endpoint: Endpoint
    ) -> dict[str, str]:
        return delivered(layout.engine, credential, endpoint.addresses[0], "rediss")

    def read_metrics(self, layout: Layout, ordinal: int) -> Figures:
        with self._connect(layout, ordinal) as client:
            info = client.info()
        figures: Figures = {
            "connections": (info["connected_clients"] - 1, config.maxclients(layout.engine)),
            "commands": (info["total_commands_processed"], None),
            "dataset": (info["used_memory"], info["maxmemory"]),
        }
        if info.get("master_link_status") == "up":
            with suppress(Unreachable), self._connect(layout) as primary:
                ahead = primary.info("replication")["master_repl_offset"]
                figures["lag"] = max(ahead - info["master_repl_offset"], 0), None
        return figures

    def write_backup(self, layout: Layout, folder: Path) -> None:
        variables = _script_variables(layout, _primary(layout)) | {
            "HOSTS": LOOPBACK,
            "WORK": layout.make_engine_folder(folder),
            "VALKEYCLI_AUTH": password(layout.engine, ADMIN),
        }
        run(layout, script("asking", "dump"), env=variables)

    def unpack_backup(self, layout: Layout, backup: Path) -> None:
        """Where it logs every write, Valkey reads only that log, which may begin as a snapshot."""
        target = layout.data_folder() / _SNAPSHOT
        if layout.engine.configuration.parameters["appendonly"] == "yes":
            target = layout.make_engine_folder(layout.data_folder() / "appendonlydir") / _BASE
            target.with_name("appendonly.aof.manifest").write_text(f"file {_BASE} seq 1 type b\n")
        shutil.copyfile(backup / _SNAPSHOT, target)
        if account := layout.plane.account:
            for each in target.parent.iterdir():
                shutil.chown(each, account.uid, account.gid)

    def load_backup(self, layout: Layout, backup: Path) -> None:
        """Refuses a new service that would evict keys at once, or refuse every write."""
        with self._connect(layout) as client:
            used = client.info("memory")["used_memory"]
        is_drill = layout.engine.provisioned
        must_fit = not (is_drill or layout.engine.as_large_as_source)
        if must_fit and used > config.maxmemory(layout.engine):
            raise DriverError(config.too_small(layout.engine).format(needed=used // MIB + 1))


def _primary(layout: Layout) -> int:
    """Returns the member to which the endpoint leads."""
    return door.routed_to(layout, layout.ordinals) or 1


def _is_full(layout: Layout, primary: Json) -> bool:
    """Connects as a tenant does, and says whether nginx refuses for the limit's sake."""
    engine = layout.engine
    try:
        with connect(
            proxy.ports(layout)[CACHE], engine.secrets["ca.crt"], ADMIN, password(engine, ADMIN)
        ) as client:
            client.ping()
    except Unreachable:
        # Clients have come and gone since they were counted. With few, nginx itself is down.
        if primary["connected_clients"] <= config.maxclients(engine) // 2:
            raise
        return True
    return False


def _script_variables(layout: Layout, ordinal: int) -> dict[str, str | Path]:
    return {
        **layout.environment,
        "PATH": f"{VALKEY.prefix / 'bin'}:{layout.environment['PATH']}",
        "ADMIN": ADMIN,
        "TLS": layout.config_folder,
        "PORT": str(config.server_port(layout, ordinal)),
    }
