"""The operator's two objects: the servers, and their Keeper quorum."""

from chandlery.contract.meta import ApiType, Json, value_at
from chandlery.contract.quantities import parse_bytes
from chandlery.controller.families.clickhouse.kubernetes import config, nodes
from chandlery.controller.families.clickhouse.kubernetes.nodes import KEEPER, MAIN, QUERY
from chandlery.controller.planes.credentials import password
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.site import KEY_ID, SECRET_KEY, Site
from chandlery.controller.planes.logins import ADMIN

INSTALLATION = ApiType(
    "clickhouse.altinity.com/v1", "ClickHouseInstallation", "clickhouseinstallations"
)
KEEPER_INSTALLATION = ApiType(
    "clickhouse-keeper.altinity.com/v1",
    "ClickHouseKeeperInstallation",
    "clickhousekeeperinstallations",
)
CONTAINER = "clickhouse"
PEER = "peer"
"""The role with which nodes know each other."""
_KEEPER_SIZE = {"requests": {"cpu": "100m", "memory": "256Mi"}, "limits": {"memory": "1Gi"}}
_KEEPER_STORAGE = "2Gi"
_LONGEST_START_SECONDS = 1800
# A node that lacks the database, being new or having lost its volume, must get no clients.
_READY = 'test -e "$0" && wget -q -T 3 --spider --no-check-certificate "$1"'


def inner_secret_name(site: Site) -> str:
    return f"{site.name}-inner"


def inner_secret(site: Site) -> Json:
    values = {role: password(site.engine, role) for role in (ADMIN, PEER)}
    return objects.secret(site, inner_secret_name(site), values)


def servers(site: Site) -> Json:
    keepers = [
        {"host": site.service_host(each.name), "port": nodes.KEEPER_PORT}
        for each in nodes.keepers(site)
    ]
    spec = {
        "namespaceDomainPattern": f"%s.svc.{site.plane_settings.cluster_domain}",
        # The certificate covers full names only.
        "defaults": {"replicasUseFQDN": "yes"},
        "configuration": {
            "zookeeper": {"nodes": keepers},
            "files": config.files(site),
            "clusters": [_cluster(site, *each) for each in nodes.replicas(site).items()],
        },
        "templates": {
            "podTemplates": [_server_pod(site, each) for each in (MAIN, QUERY)],
            "volumeClaimTemplates": [
                # Whoever deletes the installation by mistake does not delete the data.
                _volume("data", "Retain", objects.claim(site, _storage(site))),
                _volume("copy", "Delete", objects.claim(site)),
            ],
        },
    }
    # The status has no observed generation, but names the task that it is about.
    return site.build_manifest(
        INSTALLATION, site.name, spec=spec | {"taskID": objects.fingerprint(spec)}
    )


def lag_of(installation: Json, wanted: Json) -> str:
    """What the operator has yet to do, in words."""
    status = installation.get("status") or {}
    ended = (status.get("taskIDsCompleted") or [None])[0] == value_at(wanted, "spec.taskID")
    if ended and status.get("status") == "Aborted":
        return f"The operator gave up: {status.get('error', 'its log says why.')[:300]}"
    return "" if ended and status.get("status") == "Completed" else "Waiting for the operator."


def keepers(site: Site) -> Json:
    container = objects.container(
        "clickhouse-keeper",
        nodes.keeper_image(site),
        [],
        {"CLICKHOUSE_DATA_DIR": "/var/lib/clickhouse-keeper"},
        resources=_KEEPER_SIZE,
    )
    pod = _pod(container) | {"affinity": objects.apart(nodes.keeper_labels(site))}
    cluster = {"name": KEEPER, "layout": {"replicasCount": len(nodes.keepers(site))}}
    spec = {
        "namespaceDomainPattern": f"%s.svc.{site.plane_settings.cluster_domain}",
        "defaults": {"templates": {"podTemplate": KEEPER, "dataVolumeClaimTemplate": KEEPER}},
        "configuration": {"clusters": [cluster]},
        "templates": {
            "podTemplates": [{"name": KEEPER, "spec": pod}],
            "volumeClaimTemplates": [
                _volume(KEEPER, "Retain", objects.claim(site, _KEEPER_STORAGE))
            ],
        },
    }
    return site.build_manifest(KEEPER_INSTALLATION, site.name, spec=spec)


def _cluster(site: Site, name: str, replicas: int) -> Json:
    return {
        "name": name,
        "secure": "yes",
        "insecure": "no",
        "secret": {"valueFrom": objects.from_secret(inner_secret_name(site), PEER)},
        # The database replicates its own schema.
        "schemaPolicy": {"replica": "None", "shard": "None"},
        "layout": {"shardsCount": nodes.shards(site), "replicasCount": replicas},
        "templates": {
            "podTemplate": name,
            "dataVolumeClaimTemplate": "data" if name == MAIN else "copy",
        },
    }


def _storage(site: Site) -> str:
    """A drill's one node holds every shard."""
    if not site.is_drill:
        return site.configuration.storage
    return str(parse_bytes(site.configuration.storage) * (site.configuration.shards or 1))


def _volume(name: str, policy: str, claim: Json) -> Json:
    return {"name": name, "reclaimPolicy": policy, "spec": claim}


def _server_pod(site: Site, cluster: str) -> Json:
    environment: dict[str, str | Json] = {
        config.ADMIN_PASSWORD: objects.from_secret(inner_secret_name(site), ADMIN),
        config.PEER_PASSWORD: objects.from_secret(inner_secret_name(site), PEER),
        # With 2, a client may still send its own settings.
        config.READ_ONLY_LEVEL: "2" if cluster == QUERY else "0",
    }
    if store := config.cold_store(site):
        environment[config.COLD_KEY_ID] = objects.from_secret(store.secret, KEY_ID)
        environment[config.COLD_SECRET_KEY] = objects.from_secret(store.secret, SECRET_KEY)
    database = f"{config.DATA}/metadata/{site.configuration.parameters['database']}.sql"
    ready = ["sh", "-c", _READY, database, f"https://localhost:{nodes.HTTPS_PORT}/ping"]
    container = objects.container(
        CONTAINER,
        nodes.server_image(site),
        [],
        environment,
        {"tls": config.TLS},
        resources=site.resources,
        ports=[{"name": "metrics", "containerPort": nodes.METRICS_PORT}],
        startupProbe={
            "httpGet": {"path": "/ping", "port": nodes.HTTPS_PORT, "scheme": "HTTPS"},
            "periodSeconds": 5,
            "failureThreshold": _LONGEST_START_SECONDS // 5,
        },
        readinessProbe={"exec": {"command": ready}, "periodSeconds": 5, "timeoutSeconds": 4},
    )
    tls = {"name": "tls", "secret": {"secretName": site.tls_secret, "defaultMode": 0o440}}
    scraped = {"prometheus.io/scrape": "true", "prometheus.io/port": str(nodes.METRICS_PORT)}
    return {
        "name": cluster,
        "metadata": {"annotations": scraped},
        "podDistribution": [{"type": "ShardAntiAffinity"}],
        "spec": _pod(container) | {"volumes": [tls]},
    }


def _pod(container: Json) -> Json:
    return {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": objects.running_as(nodes.USER),
        "containers": [container],
    }
