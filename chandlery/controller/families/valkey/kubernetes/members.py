"""The members' StatefulSet."""

from chandlery.contract.meta import Json
from chandlery.contract.quantities import parse_bytes
from chandlery.controller.families.valkey import config
from chandlery.controller.families.valkey.kubernetes import files, reports
from chandlery.controller.families.valkey.shell import script
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.logins import ADMIN

CONTAINER = "valkey"
USER = 999
METRICS_PORT = 9121
_CURL = "curlimages/curl:8.16.0"
_NGINX = "nginx:1.30.0-alpine"
_EXPORTER = "oliver006/redis_exporter:v1.88.0"
_REPORT, _ACCOUNT = "/report/line", "/account"
_MOUNTS = {stateful.DATA: files.DATA, "config": files.CONFIG, "tls": files.TLS}
_BUSY_SECONDS = 300
_POD = {"fieldRef": {"fieldPath": "metadata.name"}}

Variables = dict[str, str | Json]


def image(site: Site) -> str:
    return site.image("valkey/valkey")


def for_asking(site: Site) -> Variables:
    return {
        "ADMIN": ADMIN,
        "VALKEYCLI_AUTH": objects.from_secret(files.secret_name(site), ADMIN),
        "TLS": files.TLS,
        "PORT": str(files.PORT),
    }


def stateful_set(site: Site) -> Json:
    sentinels = [_of_valkey(site, "sentinel", {}, {})] if site.member_count > 1 else []
    token = [
        {"serviceAccountToken": {"path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt"}},
    ]
    volumes = [
        stateful.secret_volume("config", files.secret_name(site)),
        stateful.secret_volume("tls", site.tls_secret),
        {"name": "own", "emptyDir": {"medium": "Memory"}},
        {"name": "proxy", "emptyDir": {"medium": "Memory"}},
        {"name": "report", "emptyDir": {"medium": "Memory"}},
        {"name": "account", "projected": {"sources": token}},
    ]
    return stateful.stateful_set(
        site,
        [_server(site), *sentinels, _proxy(), _keeper(site), _reporter(site), _exporter(site)],
        volumes,
        user=USER,
        annotations={"prometheus.io/scrape": "true", "prometheus.io/port": str(METRICS_PORT)},
        stopped=site.configuration.hibernated,
        serviceAccountName=site.name,
        terminationGracePeriodSeconds=180,
    )


def _of_valkey(
    site: Site, name: str, variables: Variables, mounts: dict[str, str], **more: object
) -> Json:
    shared: Variables = {
        **for_asking(site),
        "POD": _POD,
        "LOCAL": "localhost",
        "HOSTS": " ".join(files.member_hosts(site)),
        "SENTINEL_PORT": str(files.SENTINEL_PORT),
        "DATA": files.DATA,
        "CONFIG": files.CONFIG,
    }
    command = script(
        "asking", "member", *(("outlived", "server") if name == CONTAINER else (name,))
    )
    return objects.container(
        name, image(site), command, shared | variables, _MOUNTS | mounts, **more
    )


def _server(site: Site) -> Json:
    alive = {
        "exec": {"command": script("asking", "alive")},
        "periodSeconds": 30,
        "timeoutSeconds": 20,
        "failureThreshold": _BUSY_SECONDS // 30,
    }
    handover = {"preStop": {"exec": {"command": script("asking", "member", "handover")}}}
    return _of_valkey(
        site,
        CONTAINER,
        {"OWN": "/own", "QUORUM": str(files.quorum(site))},
        {"own": "/own"},
        resources=site.resources,
        ports=[{"name": "server", "containerPort": files.PORT}],
        livenessProbe=alive,
        **({"lifecycle": handover} if site.member_count > 1 else {}),
    )


def _proxy() -> Json:
    variables: Variables = {
        "NGINX": "/usr/sbin/nginx",
        "POD_IP": {"fieldRef": {"fieldPath": "status.podIP"}},
        "LOCAL": "localhost",
        "PORT": str(files.PORT),
        "PROXY_PORT": str(files.PROXY_PORT),
        "MAX_CLIENTS": str(config.MOST_CLIENTS),
        "CONFIG": files.CONFIG,
        "RUN": "/proxy",
    }
    mounts = {"config": files.CONFIG, "proxy": "/proxy"}
    ports = [{"name": files.TENANT_PORT_NAME, "containerPort": files.PROXY_PORT}]
    return objects.container("proxy", _NGINX, script("proxy"), variables, mounts, ports=ports)


def _keeper(site: Site) -> Json:
    ready = ["grep", "-Eq", f"^({reports.PRIMARY}|{reports.REPLICA}) ", _REPORT]
    return _of_valkey(
        site,
        "keeper",
        {
            "REPORT": _REPORT,
            "PROXY_PORT": str(files.PROXY_PORT),
            "MEMORY": str(parse_bytes(site.configuration.memory)),
        },
        {"report": "/report"},
        readinessProbe={"exec": {"command": ready}, "periodSeconds": 2, "timeoutSeconds": 5},
    )


def _reporter(site: Site) -> Json:
    """It alone has the token, and the server that tenants talk to cannot write to its folder."""
    variables: Variables = {
        "POD": _POD,
        "PODS": f"https://kubernetes.default.svc/api/v1/namespaces/{site.namespace}/pods",
        "MEMBERS": " ".join(stateful.pod_names(site)),
        "ACCOUNT": _ACCOUNT,
        "REPORT": _REPORT,
        "REPORT_KEY": reports.REPORT_KEY,
        "ROLE_LABEL": reports.ROLE_LABEL,
    }
    mounts = {"report": "/report", "account": _ACCOUNT}
    return objects.container("reporter", _CURL, script("reporter"), variables, mounts)


def _exporter(site: Site) -> Json:
    variables: Variables = {
        "REDIS_ADDR": f"rediss://localhost:{files.PORT}",
        "REDIS_USER": files.METRICS,
        "REDIS_PASSWORD": objects.from_secret(files.secret_name(site), files.METRICS),
        "REDIS_EXPORTER_TLS_CA_CERT_FILE": f"{files.TLS}/ca.crt",
        "REDIS_EXPORTER_CONFIG_COMMAND": "-",
        "REDIS_EXPORTER_SET_CLIENT_NAME": "false",
        "REDIS_EXPORTER_EXCLUDE_LATENCY_HISTOGRAM_METRICS": "true",
        # That one would send the password to any host that a caller names.
        "REDIS_EXPORTER_DISABLE_SCRAPE_ENDPOINT": "true",
    }
    ports = [{"name": "metrics", "containerPort": METRICS_PORT}]
    return objects.container(
        "exporter", _EXPORTER, ["/redis_exporter"], variables, {"tls": files.TLS}, ports=ports
    )
