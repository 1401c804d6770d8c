"""What the members read from their Secret, and where a pod has it."""

from chandlery.contract.names import digest
from chandlery.contract.quantities import parse_bytes
from chandlery.controller.families.valkey import acl, config
from chandlery.controller.planes.credentials import password
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.stateful import pod_names
from chandlery.controller.planes.logins import ADMIN, Login

PORT, PROXY_PORT, SENTINEL_PORT = 6379, 6380, 26379
TENANT_PORT_NAME = "valkey"
"""The port of a pod that tenants are sent to. In a pod of an older release, it is the server's."""
DATA, CONFIG, TLS = "/data", "/config", "/tls"
METRICS = "chandlery-metrics"
"""The exporter's login, and its role. No tenant's username has a hyphen."""
_OF_THE_EXPORTER = "-@all +ping +info +slowlog|len +commandlog|len +latency|latest"


def secret_name(site: Site) -> str:
    return f"{site.name}-config"


def member_hosts(site: Site) -> list[str]:
    """Each is a Service's. A pod's own name vanishes with it, and Sentinel stalls resolving it."""
    return [site.service_host(each) for each in pod_names(site)]


def direct_hosts(site: Site) -> list[str]:
    """Returns hosts that lead to the servers themselves, past the proxy and its limit."""
    return member_hosts(site) if site.member_count > 1 else [site.service_host(site.name)]


def quorum(site: Site) -> int:
    return site.member_count // 2 + 1


def logins_mark(site: Site) -> str:
    return digest(_acl(site))


def settings_mark(site: Site) -> str:
    return digest(_settings(site))


def contents(site: Site) -> dict[str, str]:
    files = {
        ADMIN: password(site.engine, ADMIN),
        METRICS: password(site.engine, METRICS),
        config.ACL_FILE: _acl(site),
        "logins.mark": logins_mark(site),
        "settings.conf": _settings(site),
        "settings.mark": settings_mark(site),
        "maxclients": str(config.maxclients(site.engine)),
        "memory": str(parse_bytes(site.configuration.memory)),
        "server.conf": _server(site),
    }
    return files | (_of_sentinel(site) if site.member_count > 1 else {})


def _acl(site: Site) -> str:
    logins = [
        Login(
            each.username, each.password, each.access, not site.tenants_blocked, each.old_password
        )
        for each in site.logins
    ]
    exporter = f"user {METRICS} on #{digest(password(site.engine, METRICS), 64)} {_OF_THE_EXPORTER}"
    return f"{acl.text_of(password(site.engine, ADMIN), logins)}{exporter}\n"


def _settings(site: Site) -> str:
    return config.lines(config.server_settings(site.engine))


def _server(site: Site) -> str:
    fenced = {"min-replicas-to-write": 1} if site.member_count > 1 else {}
    places = {"dir": DATA, "aclfile": f"{CONFIG}/{config.ACL_FILE}"}
    return config.lines(config.only_tls(TLS, PORT) | places | config.fixed(site.engine) | fenced)


def _of_sentinel(site: Site) -> dict[str, str]:
    secret = password(site.engine, ADMIN)
    watching = [
        "resolve-hostnames yes",
        "announce-hostnames yes",
        *config.watching(member_hosts(site)[0], PORT, quorum(site), secret),
    ]
    own = config.only_tls(TLS, SENTINEL_PORT) | {"dir": DATA, "requirepass": secret}
    return {
        "sentinel.conf": config.lines(own),
        "watch.conf": "".join(f"sentinel {each}\n" for each in watching),
    }
