"""What the members read from their Secret, and where a pod has it."""

from chandlery.contract.names import digest
from chandlery.contract.quantities import parse_bytes
from chandlery.controller.families.valkey import acl, config
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.stateful import pod_names
from chandlery.controller.planes.logins import ADMIN_LOGIN, EngineLogin

PORT, PROXY_PORT, SENTINEL_PORT = 6379, 6380, 26379
TENANT_PORT_NAME = "valkey"
"""The port of a pod that tenants are sent to. In a pod of an older release, it is the server's."""
DATA_DIR, CONFIG_DIR, TLS_DIR = "/data", "/config", "/tls"
EXPORTER_LOGIN = "chandlery-metrics"
"""The exporter's login, and its role. No tenant's username has a hyphen."""
_EXPORTER_RULES = "-@all +ping +info +slowlog|len +commandlog|len +latency|latest"


def secret_name(instance: InstanceSpec) -> str:
    return f"{instance.name}-config"


def member_hosts(instance: InstanceSpec) -> list[str]:
    """Returns per-member Service hosts. A pod's DNS name vanishes with it, stalling Sentinel."""
    return [instance.service_host(name) for name in pod_names(instance)]


def direct_hosts(instance: InstanceSpec) -> list[str]:
    """Returns hosts that lead to the servers themselves, past the proxy and its limit."""
    replicated = instance.member_count > 1
    return member_hosts(instance) if replicated else [instance.service_host(instance.name)]


def quorum(instance: InstanceSpec) -> int:
    return instance.member_count // 2 + 1


def logins_hash(instance: InstanceSpec) -> str:
    return digest(_render_acl(instance))


def settings_hash(instance: InstanceSpec) -> str:
    return digest(_render_settings(instance))


def build_secret_data(instance: InstanceSpec) -> dict[str, str]:
    files = {
        ADMIN_LOGIN: get_password(instance.engine, ADMIN_LOGIN),
        EXPORTER_LOGIN: get_password(instance.engine, EXPORTER_LOGIN),
        config.ACL_FILE: _render_acl(instance),
        "logins.mark": logins_hash(instance),
        "settings.conf": _render_settings(instance),
        "settings.mark": settings_hash(instance),
        "maxclients": str(config.maxclients(instance.engine)),
        "memory": str(parse_bytes(instance.configuration.memory)),
        "server.conf": _render_server_config(instance),
    }
    return files | (_sentinel_files(instance) if instance.member_count > 1 else {})


def _render_acl(instance: InstanceSpec) -> str:
    logins = [
        EngineLogin(
            login.username,
            login.password,
            login.access,
            not instance.tenants_blocked,
            login.old_password,
        )
        for login in instance.logins
    ]
    exporter_hash = digest(get_password(instance.engine, EXPORTER_LOGIN), 64)
    exporter = f"user {EXPORTER_LOGIN} on #{exporter_hash} {_EXPORTER_RULES}"
    return f"{acl.render_file(get_password(instance.engine, ADMIN_LOGIN), logins)}{exporter}\n"


def _render_settings(instance: InstanceSpec) -> str:
    return config.format_directives(config.server_settings(instance.engine))


def _render_server_config(instance: InstanceSpec) -> str:
    fenced = {"min-replicas-to-write": 1} if instance.member_count > 1 else {}
    places = {"dir": DATA_DIR, "aclfile": f"{CONFIG_DIR}/{config.ACL_FILE}"}
    tls, fixed = config.tls_directives(TLS_DIR, PORT), config.fixed_directives(instance.engine)
    return config.format_directives(tls | places | fixed | fenced)


def _sentinel_files(instance: InstanceSpec) -> dict[str, str]:
    secret = get_password(instance.engine, ADMIN_LOGIN)
    watching = [
        "resolve-hostnames yes",
        "announce-hostnames yes",
        *config.sentinel_directives(member_hosts(instance)[0], PORT, quorum(instance), secret),
    ]
    directives = config.tls_directives(TLS_DIR, SENTINEL_PORT)
    directives |= {"dir": DATA_DIR, "requirepass": secret}
    return {
        "sentinel.conf": config.format_directives(directives),
        "watch.conf": "".join(f"sentinel {line}\n" for line in watching),
    }
