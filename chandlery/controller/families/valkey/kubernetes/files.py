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


def secret_name(site: InstanceSpec) -> str:
    return f"{site.name}-config"


def member_hosts(site: InstanceSpec) -> list[str]:
    """Each is a Service's. A pod's own name vanishes with it, and Sentinel stalls resolving it."""
    return [site.service_host(each) for each in pod_names(site)]


def direct_hosts(site: InstanceSpec) -> list[str]:
    """Returns hosts that lead to the servers themselves, past the proxy and its limit."""
    return member_hosts(site) if site.member_count > 1 else [site.service_host(site.name)]


def quorum(site: InstanceSpec) -> int:
    return site.member_count // 2 + 1


def logins_hash(site: InstanceSpec) -> str:
    return digest(_render_acl(site))


def settings_hash(site: InstanceSpec) -> str:
    return digest(_render_settings(site))


def build_secret_data(site: InstanceSpec) -> dict[str, str]:
    files = {
        ADMIN_LOGIN: get_password(site.engine, ADMIN_LOGIN),
        EXPORTER_LOGIN: get_password(site.engine, EXPORTER_LOGIN),
        config.ACL_FILE: _render_acl(site),
        "logins.mark": logins_hash(site),
        "settings.conf": _render_settings(site),
        "settings.mark": settings_hash(site),
        "maxclients": str(config.maxclients(site.engine)),
        "memory": str(parse_bytes(site.configuration.memory)),
        "server.conf": _render_server_config(site),
    }
    return files | (_sentinel_files(site) if site.member_count > 1 else {})


def _render_acl(site: InstanceSpec) -> str:
    logins = [
        EngineLogin(
            each.username, each.password, each.access, not site.tenants_blocked, each.old_password
        )
        for each in site.logins
    ]
    exporter_hash = digest(get_password(site.engine, EXPORTER_LOGIN), 64)
    exporter = f"user {EXPORTER_LOGIN} on #{exporter_hash} {_EXPORTER_RULES}"
    return f"{acl.render_file(get_password(site.engine, ADMIN_LOGIN), logins)}{exporter}\n"


def _render_settings(site: InstanceSpec) -> str:
    return config.format_directives(config.server_settings(site.engine))


def _render_server_config(site: InstanceSpec) -> str:
    fenced = {"min-replicas-to-write": 1} if site.member_count > 1 else {}
    places = {"dir": DATA_DIR, "aclfile": f"{CONFIG_DIR}/{config.ACL_FILE}"}
    return config.format_directives(
        config.tls_directives(TLS_DIR, PORT)
        | places
        | config.fixed_directives(site.engine)
        | fenced
    )


def _sentinel_files(site: InstanceSpec) -> dict[str, str]:
    secret = get_password(site.engine, ADMIN_LOGIN)
    watching = [
        "resolve-hostnames yes",
        "announce-hostnames yes",
        *config.sentinel_directives(member_hosts(site)[0], PORT, quorum(site), secret),
    ]
    own = config.tls_directives(TLS_DIR, SENTINEL_PORT) | {"dir": DATA_DIR, "requirepass": secret}
    return {
        "sentinel.conf": config.format_directives(own),
        "watch.conf": "".join(f"sentinel {each}\n" for each in watching),
    }
