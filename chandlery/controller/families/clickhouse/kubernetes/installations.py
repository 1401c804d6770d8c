"""The operator's two objects: the servers, and their Keeper quorum."""

from chandlery.contract.meta import ApiType, Json, get_path
from chandlery.contract.quantities import parse_bytes
from chandlery.controller.families.clickhouse.kubernetes import config, nodes
from chandlery.controller.families.clickhouse.kubernetes.nodes import KEEPER, MAIN, QUERY
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.logins import ADMIN_LOGIN

INSTALLATION = ApiType(
    "clickhouse.altinity.com/v1", "ClickHouseInstallation", "clickhouseinstallations"
)
KEEPER_INSTALLATION = ApiType(
    "clickhouse-keeper.altinity.com/v1",
    "ClickHouseKeeperInstallation",
    "clickhousekeeperinstallations",
)
CONTAINER = "clickhouse"
PEER_ROLE = "peer"
"""The role with which nodes know each other."""
_KEEPER_RESOURCES = {"requests": {"cpu": "100m", "memory": "256Mi"}, "limits": {"memory": "1Gi"}}
_KEEPER_STORAGE = "2Gi"
_STARTUP_TIMEOUT_SECONDS = 1800
# A node that lacks the database, being new or having lost its volume, must get no clients.
_READINESS_SCRIPT = 'test -e "$0" && wget -q -T 3 --spider --no-check-certificate "$1"'


def internal_secret_name(instance: InstanceSpec) -> str:
    return f"{instance.name}-inner"


def build_internal_secret(instance: InstanceSpec) -> Json:
    values = {role: get_password(instance.engine, role) for role in (ADMIN_LOGIN, PEER_ROLE)}
    return objects.build_secret(instance, internal_secret_name(instance), values)


def build_installation(instance: InstanceSpec) -> Json:
    keepers = [
        {"host": instance.service_host(node.name), "port": nodes.KEEPER_PORT}
        for node in nodes.list_keepers(instance)
    ]
    counts = nodes.replica_counts(instance)
    data_claim = objects.volume_claim_spec(instance, _storage_size(instance))
    spec = {
        "namespaceDomainPattern": f"%s.svc.{instance.plane_settings.cluster_domain}",
        # The certificate covers full names only.
        "defaults": {"replicasUseFQDN": "yes"},
        "configuration": {
            "zookeeper": {"nodes": keepers},
            "files": config.build_config_files(instance),
            "clusters": [_build_cluster(instance, name, count) for name, count in counts.items()],
        },
        "templates": {
            "podTemplates": [_build_server_pod_template(instance, name) for name in (MAIN, QUERY)],
            "volumeClaimTemplates": [
                # Whoever deletes the installation by mistake does not delete the data.
                _build_claim_template("data", "Retain", data_claim),
                _build_claim_template("copy", "Delete", objects.volume_claim_spec(instance)),
            ],
        },
    }
    # The status has no observed generation, but names the task that it is about.
    task = {"taskID": objects.fingerprint(spec)}
    return instance.build_manifest(INSTALLATION, instance.name, spec=spec | task)


def describe_pending(installation: Json, wanted: Json) -> str:
    """Describes what the operator has yet to do."""
    status = installation.get("status") or {}
    ended = (status.get("taskIDsCompleted") or [None])[0] == get_path(wanted, "spec.taskID")
    if ended and status.get("status") == "Aborted":
        return f"The operator gave up: {status.get('error', 'its log says why.')[:300]}"
    return "" if ended and status.get("status") == "Completed" else "Waiting for the operator."


def build_keeper_installation(instance: InstanceSpec) -> Json:
    container = objects.build_container(
        "clickhouse-keeper",
        nodes.keeper_image(instance),
        [],
        {"CLICKHOUSE_DATA_DIR": "/var/lib/clickhouse-keeper"},
        resources=_KEEPER_RESOURCES,
    )
    pod = _build_pod_spec(container)
    pod["affinity"] = objects.pod_anti_affinity(nodes.keeper_labels(instance))
    claim = objects.volume_claim_spec(instance, _KEEPER_STORAGE)
    cluster = {"name": KEEPER, "layout": {"replicasCount": len(nodes.list_keepers(instance))}}
    spec = {
        "namespaceDomainPattern": f"%s.svc.{instance.plane_settings.cluster_domain}",
        "defaults": {"templates": {"podTemplate": KEEPER, "dataVolumeClaimTemplate": KEEPER}},
        "configuration": {"clusters": [cluster]},
        "templates": {
            "podTemplates": [{"name": KEEPER, "spec": pod}],
            "volumeClaimTemplates": [_build_claim_template(KEEPER, "Retain", claim)],
        },
    }
    return instance.build_manifest(KEEPER_INSTALLATION, instance.name, spec=spec)


def _build_cluster(instance: InstanceSpec, name: str, replicas: int) -> Json:
    return {
        "name": name,
        "secure": "yes",
        "insecure": "no",
        "secret": {"valueFrom": objects.secret_key_ref(internal_secret_name(instance), PEER_ROLE)},
        # The database replicates its own schema.
        "schemaPolicy": {"replica": "None", "shard": "None"},
        "layout": {"shardsCount": nodes.shard_count(instance), "replicasCount": replicas},
        "templates": {
            "podTemplate": name,
            "dataVolumeClaimTemplate": "data" if name == MAIN else "copy",
        },
    }


def _storage_size(instance: InstanceSpec) -> str:
    """Returns a node's volume size. A drill's single node holds every shard."""
    if not instance.is_drill:
        return instance.configuration.storage
    return str(parse_bytes(instance.configuration.storage) * (instance.configuration.shards or 1))


def _build_claim_template(name: str, policy: str, claim: Json) -> Json:
    return {"name": name, "reclaimPolicy": policy, "spec": claim}


def _build_server_pod_template(instance: InstanceSpec, cluster: str) -> Json:
    secret = internal_secret_name(instance)
    environment: dict[str, str | Json] = {
        config.ADMIN_PASSWORD_ENV: objects.secret_key_ref(secret, ADMIN_LOGIN),
        config.PEER_PASSWORD_ENV: objects.secret_key_ref(secret, PEER_ROLE),
        # With 2, a client may still send its own settings.
        config.READ_ONLY_LEVEL_ENV: "2" if cluster == QUERY else "0",
    }
    if store := config.get_cold_store(instance):
        key_id, secret_key = objects.access_key_refs(store)
        environment |= {config.COLD_KEY_ID_ENV: key_id, config.COLD_SECRET_KEY_ENV: secret_key}
    database = f"{config.DATA_DIR}/metadata/{instance.configuration.parameters['database']}.sql"
    ready = ["sh", "-c", _READINESS_SCRIPT, database, f"https://localhost:{nodes.HTTPS_PORT}/ping"]
    container = objects.build_container(
        CONTAINER,
        nodes.server_image(instance),
        [],
        environment,
        {"tls": config.TLS_DIR},
        resources=instance.resources,
        ports=[{"name": "metrics", "containerPort": nodes.METRICS_PORT}],
        startupProbe={
            "httpGet": {"path": "/ping", "port": nodes.HTTPS_PORT, "scheme": "HTTPS"},
            "periodSeconds": 5,
            "failureThreshold": _STARTUP_TIMEOUT_SECONDS // 5,
        },
        readinessProbe={"exec": {"command": ready}, "periodSeconds": 5, "timeoutSeconds": 4},
    )
    tls = {"name": "tls", "secret": {"secretName": instance.tls_secret, "defaultMode": 0o440}}
    scraped = {"prometheus.io/scrape": "true", "prometheus.io/port": str(nodes.METRICS_PORT)}
    return {
        "name": cluster,
        "metadata": {"annotations": scraped},
        "podDistribution": [{"type": "ShardAntiAffinity"}],
        "spec": _build_pod_spec(container) | {"volumes": [tls]},
    }


def _build_pod_spec(container: Json) -> Json:
    return {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": objects.pod_security_context(nodes.RUN_AS_USER),
        "containers": [container],
    }
