"""Builds a member's Patroni configuration and its supervisord program."""

import json
import shlex
from contextlib import suppress

from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.supervisor import Program, ProgramStage
from chandlery.contract.kinds.plan import PlanTopology
from chandlery.contract.meta import Json
from chandlery.controller.families.postgresql.blueprint import REPLICATOR, SUPERUSER
from chandlery.controller.families.postgresql.credentials import PATRONI_API_ROLE
from chandlery.controller.families.postgresql.local import (
    archive,
    patroni_api,
    storage,
    tenant_access,
    tuning,
)
from chandlery.controller.families.postgresql.local.coordinator import NAMESPACE, Coordinator
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.local.layout import HOST, member_part

_INITDB = {"initdb": [{"encoding": "UTF8"}, {"locale": "C.UTF-8"}, "data-checksums"]}
_NO_INITDB = {"method": "never", "never": {"command": "false"}}


def prepare_member(layout: PostgresqlLayout, etcd: Coordinator, ordinal: int) -> Program:
    folder = layout.make_engine_folder(layout.member_folder(ordinal))
    config, desired = layout.member_config(ordinal), _member_config(layout, etcd, ordinal)
    before = layout.read_config(config.name)
    if not _config_matches(before, desired):
        layout.write_config(config.name, json.dumps(desired, indent=1, ensure_ascii=False))
        if before and layout.engine.provisioned:
            patroni_api.reload(layout, ordinal)
    layout.install_script("patroni_script.py")
    command = [*layout.script_command("member_script.py"), config, folder]
    return layout.build_program(member_part(ordinal), command, ProgramStage.ENGINE)


def _config_matches(text: str, config: Json) -> bool:
    """Compares a file as JSON, which is valid YAML and much cheaper to parse at every reconcile."""
    with suppress(ValueError):
        return bool(json.loads(text) == config)
    return False


def replication_settings(topology: PlanTopology) -> Json:
    synchronous = topology.synchronous_standbys > 0
    return {
        "synchronous_mode": synchronous,
        "synchronous_mode_strict": synchronous and topology.durability == "required",
        "synchronous_node_count": max(topology.synchronous_standbys, 1),
    }


def _member_config(layout: PostgresqlLayout, etcd: Coordinator, ordinal: int) -> Json:
    engine = layout.engine
    api = f"{LOOPBACK}:{layout.member_api_port(ordinal)}"
    config = {
        "namespace": NAMESPACE,
        "scope": engine.id.uid,
        "name": layout.member_name(ordinal),
        "log": {"level": "INFO", "deduplicate_heartbeat_logs": True},
        "restapi": {
            "listen": api,
            "connect_address": api,
            "authentication": {
                "username": PATRONI_API_ROLE,
                "password": get_password(engine, PATRONI_API_ROLE),
            },
        },
        "etcd3": etcd.build_patroni_section(layout.root.name, layout.account),
        "watchdog": {"mode": "off"},
        "tags": {"nofailover": ordinal > 1 and not engine.plan.topology.ha},
        "postgresql": _postgresql_section(layout, ordinal),
    }
    # Only a new engine's first member may make an empty cluster. New data needs only the rest.
    if ordinal == 1 and engine.configuration.data_id:
        return config | {"bootstrap": {"dcs": build_dynamic_config(engine), **_NO_INITDB}}
    if ordinal == 1 and not engine.provisioned:
        return config | {"bootstrap": {"dcs": build_dynamic_config(engine), **_INITDB}}
    return config


def build_dynamic_config(engine: Engine) -> Json:
    """Builds the dynamic configuration, which Patroni keeps in etcd for all members."""
    return {
        "ttl": 20,
        "loop_wait": 2,
        "retry_timeout": 8,
        # Losing etcd must not demote a primary that still sees all its replicas.
        "failsafe_mode": True,
        **replication_settings(engine.plan.topology),
        "postgresql": {"use_pg_rewind": True, "parameters": tuning.build_parameters(engine)},
    }


def _postgresql_section(layout: PostgresqlLayout, ordinal: int) -> Json:
    engine, folder, port = layout.engine, layout.member_folder(ordinal), layout.member_port(ordinal)
    callback = shlex.join(
        map(str, [*layout.script_command("route_script.py"), layout.run_folder, port])
    )
    verified = {"sslmode": "verify-full", "sslrootcert": str(layout.config_folder / "ca.crt")}
    return {
        "listen": f"{LOOPBACK}:{port}",
        "connect_address": f"{HOST}:{port}",
        "data_dir": str(folder / "data"),
        "bin_dir": str(layout.tools.prefix / "bin"),
        "pgpass": str(folder / "pgpass"),
        "authentication": {
            purpose: {"username": login, "password": get_password(engine, login), **verified}
            for purpose, login in (("superuser", SUPERUSER), ("replication", REPLICATOR))
        },
        "callbacks": dict.fromkeys(("on_start", "on_restart", "on_role_change"), callback),
        "basebackup": [{"checkpoint": "fast"}],
        "pg_hba": [
            f'include_if_exists "{storage.ensure_rules_file(layout)}"',
            f'include_if_exists "{tenant_access.ensure_rules_file(layout)}"',
            f"hostssl replication {REPLICATOR} {LOOPBACK}/32 scram-sha-256",
            f"hostssl all all {LOOPBACK}/32 scram-sha-256",
        ],
        "parameters": {
            "unix_socket_directories": "",
            # Patroni takes up to three, and a login that is about to be refused holds one too.
            "superuser_reserved_connections": 6,
            "archive_mode": "always",
            "archive_command": archive.prepare_archive_command(layout),
            **({"summarize_wal": "on"} if layout.has_incremental_backups else {}),
            "ssl": "on",
            "ssl_cert_file": str(layout.config_folder / "tls.crt"),
            "ssl_key_file": str(layout.config_folder / "tls.key"),
        },
    }
