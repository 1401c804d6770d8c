"""The server's two files. Releases without SQL grants know their users only from these."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import fromstring

from chandlery.adapters.ports import LOOPBACK
from chandlery.contract.kinds.service_status import StorageAccess
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.names import digest
from chandlery.contract.quantities import parse_bytes
from chandlery.controller.families.clickhouse.config_xml import render_xml
from chandlery.controller.families.clickhouse.limits import default_limits
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.public_proxy import REMOTE_CLIENT_ADDRESS
from chandlery.controller.planes.logins import ADMIN_LOGIN, EngineLogin

HTTPS_PORT_NAME, SERVER_NATIVE_PORT_NAME, SERVER_HTTPS_PORT_NAME = (
    "https",
    "server-native",
    "server-https",
)
MAX_CONNECTIONS = 256
"""How many tenants may open on each of their two ports."""
# Threads are made on demand. A query keeps its own after its client has gone.
_MAX_SERVER_THREADS = 4096
_USERS_FILE = "users.xml"
_ROOT_TAG = "yandex"  # Every release still reads this older name.


def backup_folder(layout: EngineLayout) -> Path:
    """Returns the one folder that the statements BACKUP and RESTORE may use."""
    return layout.make_engine_folder(layout.member_folder(1) / "backups")


def write_server_config(layout: EngineLayout) -> Path:
    folder, memory = layout.member_folder(1), parse_bytes(layout.engine.configuration.memory)
    tls = {
        "certificateFile": layout.config_folder / "tls.crt",
        "privateKeyFile": layout.config_folder / "tls.key",
        "verificationMode": "none",
        "loadDefaultCAFile": "false",
        "disableProtocols": "sslv2,sslv3,tlsv1,tlsv1_1",
    }
    values = {
        "logger": {"level": "notice", "console": 1},
        "listen_host": LOOPBACK,
        "tcp_port_secure": layout.port(SERVER_NATIVE_PORT_NAME),
        "https_port": layout.port(SERVER_HTTPS_PORT_NAME),
        "openSSL": {"server": tls},
        "path": f"{layout.data_folder()}/",
        "tmp_path": f"{layout.make_engine_folder(folder / 'tmp')}/",
        "user_files_path": f"{layout.make_engine_folder(folder / 'files')}/",
        "format_schema_path": f"{folder / 'files'}/",
        "remote_url_allow_hosts": {},
        "users_config": layout.config_folder / _USERS_FILE,
        "timezone": "UTC",
        "max_connections": _MAX_SERVER_THREADS,
        "backups": {"allowed_path": f"{backup_folder(layout)}/"},
        # By default a table of over 50 GB cannot be dropped without access to the server's files.
        "max_table_size_to_drop": 0,
        "max_partition_size_to_drop": 0,
        "mark_cache_size": memory // 8,
    }
    if layout.scratch_job:
        # By default it would set a damaged part aside, and start without those rows.
        values["merge_tree"] = {"max_suspicious_broken_parts": 0}
    return layout.write_config("server.xml", render_xml(_ROOT_TAG, values))


def read_owner_config(layout: EngineLayout) -> tuple[str, dict[str, str]]:
    """Returns the database and the limits that `write_users_config` last gave the owner."""
    root = fromstring(layout.read_config(_USERS_FILE))  # noqa: S314
    limits = {element.tag: element.text or "" for element in root.iterfind("profiles/owner/*")}
    return root.findtext("users/*/allow_databases/database", ""), limits


def _may_write(login: EngineLogin) -> bool:
    """Releases without grants cannot allow `DROP` alone, so a clean-up lets the owner write."""
    if login.storage_access:
        return login.access is None and login.storage_access is StorageAccess.CLEANUP
    return login.access is not UserAccess.READ_ONLY


def write_users_config(layout: EngineLayout, logins: Sequence[EngineLogin]) -> None:
    config = layout.engine.configuration

    def user(secret: str, profile: str, *other_addresses: str) -> dict[str, object]:
        return {
            "password_sha256_hex": digest(secret, 64),
            "networks": {"ip": [LOOPBACK, *other_addresses]},
            "profile": profile,
            "quota": "default",
        }

    limits = default_limits(config) | ({} if layout.scratch_job else config.settings)
    confined = {"allow_databases": {"database": config.parameters["database"]}}
    tenants = {
        login.username: user(
            login.password,
            "owner" if _may_write(login) else "reader",
            REMOTE_CLIENT_ADDRESS,
        )
        | confined
        for login in logins
        if login.enabled
    }
    values = {
        # With 2, a client may still send its own settings.
        "profiles": {"default": {}, "owner": limits, "reader": limits | {"readonly": 2}},
        "quotas": {"default": {}},
        "users": {
            ADMIN_LOGIN: user(get_password(layout.engine, ADMIN_LOGIN), "default"),
            **tenants,
        },
    }
    layout.write_config(_USERS_FILE, render_xml(_ROOT_TAG, values))
