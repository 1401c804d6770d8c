"""The members' StatefulSet."""

from chandlery.contract.meta import Json
from chandlery.contract.quantities import parse_bytes
from chandlery.controller.families.valkey import config
from chandlery.controller.families.valkey.kubernetes import files, reports
from chandlery.controller.families.valkey.shell import build_script_command
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.logins import ADMIN_LOGIN

CONTAINER = "valkey"
RUN_AS_USER = 999
METRICS_PORT = 9121
_CURL_IMAGE = "curlimages/curl:8.16.0"
_NGINX_IMAGE = "nginx:1.30.0-alpine"
_EXPORTER_IMAGE = "oliver006/redis_exporter:v1.88.0"
_REPORT_FILE, _SERVICE_ACCOUNT_DIR = "/report/line", "/account"
_MOUNTS = {stateful.DATA_VOLUME: files.DATA_DIR, "config": files.CONFIG_DIR, "tls": files.TLS_DIR}
_SCRIPTS_BY_CONTAINER = {
    CONTAINER: ("durability", "server"),
    "sentinel": ("sentinel",),
    "keeper": ("agent",),
}
_POD_NAME_REF = {"fieldRef": {"fieldPath": "metadata.name"}}

Environment = dict[str, str | Json]


def image(instance: InstanceSpec) -> str:
    return instance.image("valkey/valkey")


def client_environment(instance: InstanceSpec) -> Environment:
    return {
        "ADMIN": ADMIN_LOGIN,
        "VALKEYCLI_AUTH": objects.secret_key_ref(files.secret_name(instance), ADMIN_LOGIN),
        "TLS": files.TLS_DIR,
        "PORT": str(files.PORT),
    }


def build_stateful_set(instance: InstanceSpec) -> Json:
    sentinels = (
        [_valkey_container(instance, "sentinel", {}, {})] if instance.member_count > 1 else []
    )
    token = [
        {"serviceAccountToken": {"path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt"}},
    ]
    volumes = [
        stateful.secret_volume("config", files.secret_name(instance)),
        stateful.secret_volume("tls", instance.tls_secret),
        {"name": "own", "emptyDir": {"medium": "Memory"}},
        {"name": "proxy", "emptyDir": {"medium": "Memory"}},
        {"name": "report", "emptyDir": {"medium": "Memory"}},
        {"name": "account", "projected": {"sources": token}},
    ]
    return stateful.build_stateful_set(
        instance,
        [
            _server_container(instance),
            *sentinels,
            _proxy_container(),
            _keeper_container(instance),
            _reporter_container(instance),
            _exporter_container(instance),
        ],
        volumes,
        user=RUN_AS_USER,
        annotations={"prometheus.io/scrape": "true", "prometheus.io/port": str(METRICS_PORT)},
        stopped=instance.configuration.hibernated,
        serviceAccountName=instance.name,
        terminationGracePeriodSeconds=180,
    )


def _valkey_container(
    instance: InstanceSpec,
    name: str,
    variables: Environment,
    mounts: dict[str, str],
    **fields: object,
) -> Json:
    shared: Environment = {
        **client_environment(instance),
        "POD": _POD_NAME_REF,
        "LOCAL": "localhost",
        "HOSTS": " ".join(files.member_hosts(instance)),
        "SENTINEL_PORT": str(files.SENTINEL_PORT),
        "DATA": files.DATA_DIR,
        "CONFIG": files.CONFIG_DIR,
    }
    command = build_script_command("client", "peers", *_SCRIPTS_BY_CONTAINER[name])
    return objects.build_container(
        name, image(instance), command, shared | variables, _MOUNTS | mounts, **fields
    )


def _server_container(instance: InstanceSpec) -> Json:
    alive = {
        "exec": {"command": build_script_command("client", "liveness")},
        "periodSeconds": 30,
        "timeoutSeconds": 20,
        "failureThreshold": config.SCRIPT_TIMEOUT_SECONDS // 30,
    }
    switchover = build_script_command("client", "peers", "switchover")
    handover = {"preStop": {"exec": {"command": switchover}}}
    return _valkey_container(
        instance,
        CONTAINER,
        {"WRITABLE_DIR": "/own", "QUORUM": str(files.quorum(instance))},
        {"own": "/own"},
        resources=instance.resources,
        ports=[{"name": "server", "containerPort": files.PORT}],
        livenessProbe=alive,
        **({"lifecycle": handover} if instance.member_count > 1 else {}),
    )


def _proxy_container() -> Json:
    variables: Environment = {
        "NGINX": "/usr/sbin/nginx",
        "POD_IP": {"fieldRef": {"fieldPath": "status.podIP"}},
        "LOCAL": "localhost",
        "PORT": str(files.PORT),
        "PROXY_PORT": str(files.PROXY_PORT),
        "MAX_CLIENTS": str(config.MAX_CLIENTS),
        "CONFIG": files.CONFIG_DIR,
        "RUN": "/proxy",
    }
    mounts = {"config": files.CONFIG_DIR, "proxy": "/proxy"}
    ports = [{"name": files.TENANT_PORT_NAME, "containerPort": files.PROXY_PORT}]
    command = build_script_command("proxy")
    return objects.build_container("proxy", _NGINX_IMAGE, command, variables, mounts, ports=ports)


def _keeper_container(instance: InstanceSpec) -> Json:
    ready = ["grep", "-Eq", f"^({reports.PRIMARY}|{reports.REPLICA}) ", _REPORT_FILE]
    return _valkey_container(
        instance,
        "keeper",
        {
            "REPORT": _REPORT_FILE,
            "PROXY_PORT": str(files.PROXY_PORT),
            "MEMORY": str(parse_bytes(instance.configuration.memory)),
        },
        {"report": "/report"},
        readinessProbe={"exec": {"command": ready}, "periodSeconds": 2, "timeoutSeconds": 5},
    )


def _reporter_container(instance: InstanceSpec) -> Json:
    """Builds the only container with the API token. The server cannot write to its folder."""
    variables: Environment = {
        "POD": _POD_NAME_REF,
        "PODS": f"https://kubernetes.default.svc/api/v1/namespaces/{instance.namespace}/pods",
        "MEMBERS": " ".join(stateful.pod_names(instance)),
        "ACCOUNT": _SERVICE_ACCOUNT_DIR,
        "REPORT": _REPORT_FILE,
        "REPORT_KEY": reports.REPORT_ANNOTATION,
        "ROLE_LABEL": reports.ROLE_LABEL,
    }
    mounts = {"report": "/report", "account": _SERVICE_ACCOUNT_DIR}
    command = build_script_command("reporter")
    return objects.build_container("reporter", _CURL_IMAGE, command, variables, mounts)


def _exporter_container(instance: InstanceSpec) -> Json:
    variables: Environment = {
        "REDIS_ADDR": f"rediss://localhost:{files.PORT}",
        "REDIS_USER": files.EXPORTER_LOGIN,
        "REDIS_PASSWORD": objects.secret_key_ref(files.secret_name(instance), files.EXPORTER_LOGIN),
        "REDIS_EXPORTER_TLS_CA_CERT_FILE": f"{files.TLS_DIR}/ca.crt",
        "REDIS_EXPORTER_CONFIG_COMMAND": "-",
        "REDIS_EXPORTER_SET_CLIENT_NAME": "false",
        "REDIS_EXPORTER_EXCLUDE_LATENCY_HISTOGRAM_METRICS": "true",
        # That one would send the password to any host that a caller names.
        "REDIS_EXPORTER_DISABLE_SCRAPE_ENDPOINT": "true",
    }
    ports = [{"name": "metrics", "containerPort": METRICS_PORT}]
    mounts = {"tls": files.TLS_DIR}
    return objects.build_container(
        "exporter", _EXPORTER_IMAGE, ["/redis_exporter"], variables, mounts, ports=ports
    )
