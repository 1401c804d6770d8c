"""The Jobs that run `tasks.sh`. The operator has no objects for databases, logins or backups."""

import re
from collections.abc import Mapping

from chandlery.adapters.kube.builtin import JOB
from chandlery.contract.meta import Json
from chandlery.controller.families.clickhouse.kubernetes import config, installations, logins, nodes
from chandlery.controller.families.shared.scripts import read_script
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import BucketFolder, InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects
from chandlery.controller.planes.logins import ADMIN_LOGIN

_SCRIPT = read_script(__package__, "tasks.sh")
_REJOIN_INTERVAL_SECONDS = 600
_Environment = Mapping[str, str | Json]


def build_join_job(instance: InstanceSpec) -> Json:
    """Builds the join Job. It expires and is recreated, so a node with a new volume rejoins."""
    return _build_job(instance, "join", {}, ttlSecondsAfterFinished=_REJOIN_INTERVAL_SECONDS)


def build_logins_manifests(instance: InstanceSpec) -> tuple[Json, Json]:
    """Builds the logins' Secret and the Job that reads it."""
    enabled = [] if instance.tenants_blocked else instance.logins
    values = {
        "STATEMENTS": ";\n".join(logins.build_statements(instance)),
        **{f"PASSWORD_{at}": login.password for at, login in enumerate(enabled)},
    }
    name = f"{instance.name}-logins-{objects.fingerprint(values)}"
    environment: dict[str, str | Json] = {
        "USERNAMES": " ".join(login.username for login in enabled),
        "KILL_QUERY_SQL": logins.build_kill_query_statement(instance),
        **{key: objects.secret_key_ref(name, key) for key in values},
    }
    return objects.build_secret(instance, name, values), _build_job(instance, "logins", environment)


def read_database_name(live: LiveObjects) -> str:
    """Returns the database that the engine's Jobs were given."""
    steps = (job["spec"]["template"]["spec"]["containers"][0] for job in live.all(JOB))
    variables = (variable for step in steps for variable in step["env"])
    for variable in variables:
        if variable["name"] == "DATABASE":
            return str(variable["value"])
    raise DriverError("The engine's Jobs are missing, and only they name its database.")


def build_backup_job(instance: InstanceSpec, name: str) -> Json:
    assert instance.store is not None
    # ClickHouse refuses to write where an earlier try has begun.
    place = _store_environment(instance.store, instance.store.backup_folder(name))
    return _build_job(instance, "backup", place, key=name, backoffLimit=0)


def backup_metadata(instance: InstanceSpec) -> dict[str, str]:
    return {
        "database": instance.configuration.parameters["database"],
        "shards": str(nodes.shard_count(instance)),
    }


def build_restore_job(instance: InstanceSpec) -> Json:
    assert instance.origin is not None
    backup = instance.origin.backup
    database, shards = backup.facts.get("database", ""), backup.facts.get("shards", "")
    # They are read from a bucket, to which a tenant may be able to write.
    if not (re.fullmatch("[a-z][a-z0-9_]*", database) and re.fullmatch("[1-9][0-9]?", shards)):
        raise DriverError(f"The record of {backup.name} in the backup store is damaged.")
    source = {"SOURCE_DATABASE": database, "SOURCE_SHARDS": shards}
    environment = {**_store_environment(instance.origin.store, instance.origin.folder), **source}
    task = "drill" if instance.is_drill else "restore"
    return _build_job(instance, task, environment, key=backup.name)


def _store_environment(store: BucketFolder, folder: str) -> _Environment:
    key_id, secret_key = objects.access_key_refs(store)
    return {"FOLDER": config.store_url(store, folder), "KEY_ID": key_id, "SECRET_KEY": secret_key}


def _build_job(
    instance: InstanceSpec, task: str, variables: _Environment, key: str = "", **spec: int
) -> Json:
    """Builds a Job that is named after `key`, or else after its container's fingerprint."""
    secret = installations.internal_secret_name(instance)
    environment = {
        "CLICKHOUSE_USER": ADMIN_LOGIN,
        "CLICKHOUSE_PASSWORD": objects.secret_key_ref(secret, ADMIN_LOGIN),
        "CA_CERTIFICATE": objects.secret_key_ref(instance.tls_secret, "ca.crt"),
        "DOMAIN": instance.service_host(""),
        "NODES": " ".join(f"{node.shard}|{node.name}" for node in nodes.list_servers(instance)),
        "SHARDS": str(nodes.shard_count(instance)),
        "DATABASE": instance.configuration.parameters["database"],
        **variables,
    }
    command = ["bash", "-c", _SCRIPT, "tasks.sh", task]
    step = objects.build_container(
        task, nodes.server_image(instance), command, environment, workingDir=objects.WORK_DIR
    )
    name = f"{instance.name}-{task}-{objects.fingerprint(key or step)}"
    # One that has been superseded must not go on beside its successor.
    job = objects.build_job(
        instance, name, [step], user=nodes.RUN_AS_USER, terminationGracePeriodSeconds=1
    )
    job["spec"] |= spec
    return job
