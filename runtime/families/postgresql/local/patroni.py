"""One member: Patroni's configuration, its program, and its REST API."""

import shlex
from contextlib import suppress

import urllib3

from adapters.etcd import Etcd
from adapters.files import make_folder
from adapters.ports import LOOPBACK
from adapters.supervisor import Program, Stage
from contract.documents import to_yaml
from contract.kinds.plan import PlanTopology
from contract.meta import Json
from contract.quantities import MIB, parse_bytes
from runtime.families.postgresql.blueprint import REPLICATOR, SUPERUSER
from runtime.families.postgresql.credentials import PATRONI_API, password
from runtime.families.postgresql.local import gate
from runtime.families.postgresql.local.layout import HOST, Layout, member_part

NAMESPACE = "/patroni"


def prepare(layout: Layout, etcd: Etcd, ordinal: int) -> Program:
    folder = make_folder(layout.member_folder(ordinal), owner=layout.plane.account)
    config, text = layout.member_config(ordinal), to_yaml([_config(layout, etcd, ordinal)])
    if config.exists() and layout.engine.provisioned and config.read_text("utf-8") != text:
        layout.write(config.name, text)
        _ask(layout, ordinal, "POST", "reload", {})
    layout.write(config.name, text)
    command = [*layout.python("member_script.py"), config, folder]
    return layout.program(member_part(ordinal), command, Stage.ENGINE)


def state_of(layout: Layout, ordinal: int) -> Json:
    """Patroni's own account of its member; empty if it does not answer."""
    return _get(layout, ordinal, "patroni")


def candidates(layout: Layout, ordinal: int) -> set[str]:
    """The members that Patroni has on record. No other may take over from the primary."""
    return set(_get(layout, ordinal, "failsafe"))


def _get(layout: Layout, ordinal: int, path: str) -> Json:
    with suppress(urllib3.exceptions.HTTPError, ValueError):
        url = f"http://{LOOPBACK}:{layout.member_api_port(ordinal)}/{path}"
        answer: Json = urllib3.request("GET", url, timeout=1, retries=False).json()
        return answer
    return {}


def ask_for_switchover(layout: Layout, primary: int) -> None:
    """Patroni picks the successor."""
    _ask(layout, primary, "POST", "switchover", {"leader": layout.member_name(primary)})


def replication_settings(topology: PlanTopology) -> Json:
    synchronous = topology.synchronous_standbys > 0
    return {
        "synchronous_mode": synchronous,
        "synchronous_mode_strict": synchronous and topology.durability == "required",
        "synchronous_node_count": max(topology.synchronous_standbys, 1),
    }


def keep_replication(layout: Layout, ordinal: int) -> None:
    """A service that was moved to another revision of its plan replicates as that one says."""
    wanted, current = (
        replication_settings(layout.engine.plan.topology),
        _get(layout, ordinal, "config"),
    )
    if current and any(current.get(key) != value for key, value in wanted.items()):
        _ask(layout, ordinal, "PATCH", "config", wanted)


def _ask(layout: Layout, ordinal: int, method: str, path: str, body: Json) -> None:
    """Whether it took effect shows in the next observation."""
    login = f"{PATRONI_API}:{password(layout.engine, PATRONI_API)}"
    url = f"http://{LOOPBACK}:{layout.member_api_port(ordinal)}/{path}"
    with suppress(urllib3.exceptions.HTTPError):
        urllib3.request(
            method,
            url,
            json=body,
            headers=urllib3.make_headers(basic_auth=login),
            timeout=2,
            retries=False,
        )


def _config(layout: Layout, etcd: Etcd, ordinal: int) -> Json:
    engine, keys = layout.engine, etcd.keys()
    api = f"{LOOPBACK}:{layout.member_api_port(ordinal)}"
    config = {
        "namespace": NAMESPACE,
        "scope": engine.id.uid,
        "name": layout.member_name(ordinal),
        "log": {"level": "INFO", "deduplicate_heartbeat_logs": True},
        "restapi": {
            "listen": api,
            "connect_address": api,
            "authentication": {"username": PATRONI_API, "password": password(engine, PATRONI_API)},
        },
        "etcd3": {
            "hosts": etcd.address,
            "protocol": "https",
            "cacert": str(keys.ca),
            "cert": str(keys.certificate),
            "key": str(keys.key),
        },
        "watchdog": {"mode": "off"},
        "tags": {"nofailover": ordinal > 1 and not engine.plan.topology.ha},
        "postgresql": _postgresql(layout, ordinal),
    }
    # Without this section no member can make an empty cluster in the place of a tenant's.
    return (
        config | {"bootstrap": _bootstrap(layout)}
        if ordinal == 1 and not engine.provisioned
        else config
    )


def _bootstrap(layout: Layout) -> Json:
    return {
        "initdb": [{"encoding": "UTF8"}, {"locale": "C.UTF-8"}, "data-checksums"],
        "dcs": {
            "ttl": 20,
            "loop_wait": 2,
            "retry_timeout": 8,
            # Losing etcd must not demote a primary that still sees all its replicas.
            "failsafe_mode": True,
            **replication_settings(layout.engine.plan.topology),
            "postgresql": {
                "use_pg_rewind": True,
                "parameters": {"max_wal_senders": 20, "max_replication_slots": 20},
            },
        },
    }


def _postgresql(layout: Layout, ordinal: int) -> Json:
    engine, folder, port = layout.engine, layout.member_folder(ordinal), layout.member_port(ordinal)
    memory_mib = parse_bytes(engine.configuration.memory) // MIB
    storage_mib = parse_bytes(engine.configuration.storage) // MIB
    callback = shlex.join(map(str, [*layout.python("route_script.py"), layout.run, port]))
    verified = {"sslmode": "verify-full", "sslrootcert": str(layout.config / "ca.crt")}
    return {
        "listen": f"{LOOPBACK}:{port}",
        "connect_address": f"{HOST}:{port}",
        "data_dir": str(folder / "data"),
        "bin_dir": str(layout.tools.prefix / "bin"),
        "pgpass": str(folder / "pgpass"),
        "authentication": {
            purpose: {"username": login, "password": password(engine, login), **verified}
            for purpose, login in (("superuser", SUPERUSER), ("replication", REPLICATOR))
        },
        "callbacks": dict.fromkeys(("on_start", "on_restart", "on_role_change"), callback),
        "basebackup": [{"checkpoint": "fast"}],
        "pg_hba": [
            f'include_if_exists "{gate.rules_file(layout)}"',
            f"hostssl replication {REPLICATOR} {LOOPBACK}/32 scram-sha-256",
            f"hostssl all all {LOOPBACK}/32 scram-sha-256",
        ],
        "parameters": {
            "unix_socket_directories": "",
            "ssl": "on",
            "ssl_cert_file": str(layout.config / "tls.crt"),
            "ssl_key_file": str(layout.config / "tls.key"),
            "shared_buffers": f"{max(memory_mib // 4, 16)}MB",
            "effective_cache_size": f"{max(memory_mib * 3 // 4, 16)}MB",
            "maintenance_work_mem": f"{min(max(memory_mib // 16, 1), 1024)}MB",
            # A lost replica must not make the primary fill its disk with WAL.
            "max_slot_wal_keep_size": f"{storage_mib // 4}MB",
        },
    }
