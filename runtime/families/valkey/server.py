import shutil
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from adapters.tools import NGINX, VALKEY, Toolset
from contract.kinds.service_status import Credential, Endpoint
from contract.kinds.user import Access
from contract.meta import Json
from runtime.families.shared.credentials import delivered, password
from runtime.families.shared.layout import HOST, Layout, member_part
from runtime.families.shared.logins import ADMIN, Login
from runtime.families.shared.server import Command, Figures, Server, Sight, Unreachable, run
from runtime.families.valkey import acl, config, sentinel
from runtime.families.valkey.blueprint import BLUEPRINT, CACHE, DEFAULT, READ_ONLY, REPLICAS
from runtime.families.valkey.client import Busy, connect
from runtime.planes.interface import Engine

_SCRIPT_SECONDS = 300
_SNAPSHOT = "dump.rdb"
_BASE = "appendonly.aof.1.base.rdb"


class Valkey(Server):
    blueprint = BLUEPRINT
    roles = {DEFAULT: (DEFAULT, None), READ_ONLY: (READ_ONLY, Access.READ_ONLY)}  # noqa: RUF012
    backup_format = "valkey-rdb"
    pinned_release = VALKEY.packages[0].partition("==")[2]

    def toolsets(self, engine: Engine) -> Sequence[Toolset]:
        return (VALKEY, NGINX) if engine.configuration.instances > 1 else (VALKEY,)

    def command(self, layout: Layout, ordinal: int, logins: Sequence[Login]) -> Command:
        layout.write(config.ACL_FILE, acl.text_of(password(layout.engine, ADMIN), logins))
        return [VALKEY.program("valkey-server"), config.write(layout, ordinal)]

    companions = staticmethod(sentinel.programs)

    def ports(self, layout: Layout) -> dict[str, list[int]]:
        if len(layout.ordinals) == 1:
            return {CACHE: [layout.member_port(1)]}
        return {each: [layout.port(each)] for each in (CACHE, REPLICAS)}

    def default_endpoint(self, layout: Layout, role: str) -> str | None:
        return REPLICAS if role == READ_ONLY and len(layout.ordinals) > 1 else None

    def _connect(self, layout: Layout, ordinal: int | None = None) -> AbstractContextManager[Any]:
        """Through the endpoint, unless to one member."""
        port = layout.member_port(ordinal) if ordinal else self.ports(layout)[CACHE][0]
        return connect(port, layout.engine.secrets["ca.crt"], ADMIN, password(layout.engine, ADMIN))

    def tend(self, layout: Layout) -> Sight:
        if len(layout.ordinals) == 1:
            return Sight(self._tend_member(layout, 1)["valkey_version"])
        told: dict[int, Json] = {}
        for ordinal in layout.ordinals:
            with suppress(Unreachable):
                told[ordinal] = self._tend_member(layout, ordinal)
        sentinel.route(layout, told)
        with self._connect(layout) as client:
            primary = client.info()
        if primary["run_id"] not in (
            each["run_id"] for each in told.values() if each["role"] == "master"
        ):
            raise Unreachable("The endpoint leads to no primary.")
        members = sentinel.members(layout, told, primary)
        late = ", ".join(f"{each.name} is {each.state}" for each in members if not each.ready)
        missing = f"{late}." if late else "" if sentinel.is_armed(layout) else "Arming failover."
        return Sight(primary["valkey_version"], members=members, missing=missing)

    def _tend_member(self, layout: Layout, ordinal: int) -> Json:
        busy_since = f"busy-{ordinal}"
        try:
            with self._connect(layout, ordinal) as client:
                # Each time: a member's own file may hold older values.
                client.execute_command(
                    "CONFIG", "SET", *chain(*config.settings(layout.engine).items())
                )
                client.ping()  # INFO answers even while it loads its data.
                info: Json = client.info()
        except Busy as busy:
            since = float(layout.read(busy_since) or time.time())
            layout.write(busy_since, str(since))
            # A script that has written cannot be killed, and tenants cannot stop the server.
            if time.time() - since > _SCRIPT_SECONDS:
                layout.write(busy_since, "")
                layout.plane.supervisor.signal(layout.program_name(member_part(ordinal)), "KILL")
            raise Busy(f"{busy} After five minutes the member is restarted.") from busy
        layout.write(busy_since, "")
        return info

    def settings_problem(self, layout: Layout) -> str | None:
        return config.problem(layout.engine)

    def apply_logins(self, layout: Layout, logins: Sequence[Login]) -> bool:
        layout.write(config.ACL_FILE, acl.text_of(password(layout.engine, ADMIN), logins))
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
        with connect(
            self.ports(layout)[CACHE][0], layout.engine.secrets["ca.crt"], username, password
        ) as client:
            client.ping()

    def connection(
        self, layout: Layout, credential: Credential, endpoint: Endpoint
    ) -> dict[str, str]:
        return delivered(layout.engine, credential, endpoint.addresses[0], "rediss")

    def figures(self, layout: Layout, ordinal: int) -> Figures:
        with self._connect(layout, ordinal) as client:
            info = client.info()
        figures: Figures = {
            "connections": (info["connected_clients"] - 1, info["maxclients"]),
            "commands": (info["total_commands_processed"], None),
            "dataset": (info["used_memory"], info["maxmemory"]),
        }
        if info.get("master_link_status") == "up":
            with suppress(Unreachable), self._connect(layout) as primary:
                ahead = primary.info("replication")["master_repl_offset"]
                figures["lag"] = max(ahead - info["master_repl_offset"], 0), None
        return figures

    def dump(self, layout: Layout, folder: Path) -> None:
        file, port = layout.own_folder(folder) / _SNAPSHOT, self.ports(layout)[CACHE][0]
        where: Command = [
            "-h",
            HOST,
            "-p",
            str(port),
            "--tls",
            "--cacert",
            layout.config / "ca.crt",
        ]
        command = [VALKEY.program("valkey-cli"), *where, "--user", ADMIN, "--rdb", file]
        run(layout, command, env={"VALKEYCLI_AUTH": password(layout.engine, ADMIN)})
        run(layout, [VALKEY.program("valkey-check-rdb"), file])

    def unpack(self, layout: Layout, backup: Path) -> None:
        """Where it logs every write, Valkey reads only that log, which may begin as a snapshot."""
        target = layout.data() / _SNAPSHOT
        if layout.engine.configuration.parameters["appendonly"] == "yes":
            target = layout.own_folder(layout.data() / "appendonlydir") / _BASE
            target.with_name("appendonly.aof.manifest").write_text(f"file {_BASE} seq 1 type b\n")
        shutil.copyfile(backup / _SNAPSHOT, target)
        if account := layout.plane.account:
            for each in target.parent.iterdir():
                shutil.chown(each, account.uid, account.gid)
