"""Renders our overrides of the image's and the operator's configuration.

A change restarts every node, so nothing here depends on what a tenant can edit.
"""

from urllib.parse import urlsplit

from chandlery.contract.meta import Json
from chandlery.contract.quantities import parse_bytes
from chandlery.contract.rules.logins import MAX_USERS
from chandlery.controller.families.clickhouse.config_xml import render_xml
from chandlery.controller.families.clickhouse.kubernetes import logins, nodes
from chandlery.controller.families.clickhouse.kubernetes.blueprint import OBJECT_STORAGE
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.kubernetes.instance_spec import BucketFolder, InstanceSpec
from chandlery.controller.planes.logins import ADMIN_LOGIN

DATA_DIR, TLS_DIR = "/var/lib/clickhouse", "/etc/chandlery/tls"
MAX_CONNECTIONS = 1024
"""How many sessions each login may have on a node."""
# ClickHouse reserves nothing for its administrator, so the server's limits are above what all
# tenants' logins can use together. Threads are made on demand.
_MAX_SERVER_CONNECTIONS = MAX_CONNECTIONS * (MAX_USERS + 3)
_MAX_TENANT_QUERIES, _MAX_SERVER_QUERIES = 1000, 1100
# Variables of the server's container. The keys are not under AWS's names, or ClickHouse would
# offer them to any other bucket too.
ADMIN_PASSWORD_ENV, PEER_PASSWORD_ENV = "ADMIN_PASSWORD", "PEER_PASSWORD"
READ_ONLY_LEVEL_ENV = "READ_ONLY"
COLD_KEY_ID_ENV, COLD_SECRET_KEY_ENV = "COLD_KEY_ID", "COLD_SECRET_KEY"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_REMOVE, _REPLACE = {"@remove": "remove"}, {"@replace": "replace"}


def build_config_files(instance: InstanceSpec) -> dict[str, str]:
    # ClickHouse merges them by name, and these must come after the operator's.
    return {
        "config.d/zz-chandlery.xml": render_xml("clickhouse", _server_config(instance)),
        "users.d/zz-chandlery.xml": render_xml("clickhouse", _users_config(instance)),
    }


def get_cold_store(instance: InstanceSpec) -> BucketFolder | None:
    if not instance.configuration.parameters.get(OBJECT_STORAGE):
        return None
    store = instance.origin.store if instance.is_drill and instance.origin else instance.store
    if store is None:
        raise DriverError(f"{OBJECT_STORAGE} needs a backup store, and the service has none.")
    return store


def store_url(store: BucketFolder, folder: str) -> str:
    return f"{store.endpoint.rstrip('/')}/{store.bucket}/{folder}"


def _server_config(instance: InstanceSpec) -> Json:
    protocols = {"disableProtocols": "sslv2,sslv3,tlsv1,tlsv1_1"}
    tls_server = {
        "certificateFile": f"{TLS_DIR}/tls.crt",
        "privateKeyFile": f"{TLS_DIR}/tls.key",
        "verificationMode": "none",
    }
    tls_client = {
        "caConfig": f"{TLS_DIR}/ca.crt",
        "loadDefaultCAFile": "true",
        "verificationMode": "strict",
        "invalidCertificateHandler": {"name": "RejectCertificateHandler"},
    }
    return {
        "logger": _REPLACE | {"level": "information", "console": 1},
        **dict.fromkeys(("tcp_port", "http_port", "mysql_port", "postgresql_port"), _REMOVE),
        "tcp_port_secure": nodes.NATIVE_PORT,
        "https_port": nodes.HTTPS_PORT,
        "openSSL": _REPLACE | {"server": protocols | tls_server, "client": protocols | tls_client},
        "interserver_http_credentials": {
            "user": "peer",
            "password": {"@from_env": PEER_PASSWORD_ENV},
        },
        "prometheus": {"endpoint": "/metrics", "port": nodes.METRICS_PORT},
        "user_directories": _REPLACE
        | {
            "users_xml": {"path": "users.xml"},
            "replicated": {"zookeeper_path": "/clickhouse/access"},
        },
        "access_control_improvements": {
            "select_from_system_db_requires_grant": "true",
            "table_engines_require_grant": "true",
        },
        "storage_configuration": _storage_config(instance),
        "timezone": "UTC",
        "max_connections": _MAX_SERVER_CONNECTIONS,
        "max_concurrent_queries": _MAX_SERVER_QUERIES,
        # `DESCRIBE remote(…)` connects before it checks any grant.
        "remote_url_allow_hosts": _REPLACE | {"host": _store_hosts(instance)},
        "mark_cache_size": parse_bytes(instance.configuration.memory) // 8,
        # The image keeps these for ever, on the tenant's volume.
        **dict.fromkeys(("text_log", "metric_log", "asynchronous_metric_log"), _REMOVE),
    }


def _store_hosts(instance: InstanceSpec) -> list[str]:
    """Returns `host:port` of the stores that it backs up to and was restored from."""
    stores = (instance.store, instance.origin.store if instance.origin else None)
    urls = (urlsplit(store.endpoint) for store in stores if store)
    return sorted({f"{url.hostname}:{url.port or _DEFAULT_PORTS[url.scheme]}" for url in urls})


def _storage_config(instance: InstanceSpec) -> Json:
    """Defines the tiered policy for every service, so that any backup restores anywhere."""
    cold: Json = {"type": "local", "path": f"{DATA_DIR}/cold/"}
    if store := get_cold_store(instance):
        cold = {
            "type": "s3",
            "endpoint": store_url(store, f"{store.root}/tables/{{replica}}/"),
            "region": store.region,
            "access_key_id": {"@from_env": COLD_KEY_ID_ENV},
            "secret_access_key": {"@from_env": COLD_SECRET_KEY_ENV},
            # A node must start while the store is down.
            "skip_access_check": "true",
        }
    volumes = {"hot": {"disk": "default"}, "cold": {"disk": "cold"}}
    return {"disks": {"cold": cold}, "policies": {"tiered": {"volumes": volumes}}}


def _users_config(instance: InstanceSpec) -> Json:
    fixed = (
        # Any other table would have its rows on one replica only.
        "database_replicated_allow_only_replicated_engine",
        "database_replicated_allow_replicated_engine_arguments",
        # A table's own disk could lead to any path or address.
        "merge_tree_disk",
    )
    confined = {
        "profile": "default",
        "default_table_engine": "ReplicatedMergeTree",
        "database_replicated_allow_only_replicated_engine": 1,
        # Rows that wait in a Distributed table's queue have no replica and no backup.
        "distributed_foreground_insert": 1,
        # A change of schema does not wait for a node that is down.
        "distributed_ddl_output_mode": "throw_only_active",
        "constraints": {name: {"const": ""} for name in fixed},
    }
    limits = {
        "max_sessions_for_user": MAX_CONNECTIONS,
        "max_concurrent_queries_for_all_users": _MAX_TENANT_QUERIES,
    }
    tenant = {
        "profile": "confined",
        "readonly": {"@from_env": READ_ONLY_LEVEL_ENV},
        **limits,
        "constraints": {name: {"const": ""} for name in limits},
    }
    admin = {
        "password": {"@from_env": ADMIN_PASSWORD_ENV},
        "networks": {"ip": "::/0"},
        "profile": "confined",
        "grants": {"query": logins.admin_grants(instance.configuration.parameters["database"])},
    }
    return {
        "profiles": {"confined": confined, logins.TENANT_PROFILE: tenant},
        # The operator would let `default` in from every node, with all rights and no password.
        "users": {"default": _REMOVE, ADMIN_LOGIN: admin},
    }
