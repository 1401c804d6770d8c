"""The Jobs that run `tasks.sh`. The operator has no objects for databases, logins or backups."""

import re
from collections.abc import Mapping

from chandlery.adapters.kube.builtin import JOB
from chandlery.contract.meta import Json
from chandlery.controller.families.clickhouse.kubernetes import config, installations, logins, nodes
from chandlery.controller.families.shared.scripts import read_script
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import (
    S3_ACCESS_KEY_ID,
    S3_SECRET_ACCESS_KEY,
    BucketFolder,
    InstanceSpec,
)
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects
from chandlery.controller.planes.logins import ADMIN_LOGIN

_SCRIPT = read_script(__package__, "tasks.sh")
_REJOIN_INTERVAL_SECONDS = 600
_Environment = Mapping[str, str | Json]


def build_join_job(site: InstanceSpec) -> Json:
    """Once it is gone it is made anew, which is how a node with a new volume finds its way back."""
    return _build_job(site, "join", {}, ttlSecondsAfterFinished=_REJOIN_INTERVAL_SECONDS)


def build_logins_manifests(site: InstanceSpec) -> tuple[Json, Json]:
    """A Secret, and the Job that reads it."""
    open_ = [] if site.tenants_blocked else site.logins
    values = {
        "STATEMENTS": ";\n".join(logins.build_statements(site)),
        **{f"PASSWORD_{at}": each.password for at, each in enumerate(open_)},
    }
    name = f"{site.name}-logins-{objects.fingerprint(values)}"
    environment: dict[str, str | Json] = {
        "USERNAMES": " ".join(each.username for each in open_),
        "ENDING_QUERIES": logins.build_kill_query_statement(site),
        **{key: objects.secret_key_ref(name, key) for key in values},
    }
    return objects.build_secret(site, name, values), _build_job(site, "logins", environment)


def read_database_name(live: LiveObjects) -> str:
    """Returns the database that the engine's Jobs were given."""
    steps = (each["spec"]["template"]["spec"]["containers"][0] for each in live.all(JOB))
    variables = (variable for step in steps for variable in step["env"])
    for variable in variables:
        if variable["name"] == "DATABASE":
            return str(variable["value"])
    raise DriverError("The engine's Jobs are missing, and only they name its database.")


def build_backup_job(site: InstanceSpec, name: str) -> Json:
    assert site.store is not None
    # ClickHouse refuses to write where an earlier try has begun.
    place = _store_environment(site.store, site.store.backup_folder(name))
    return _build_job(site, "backup", place, key=name, backoffLimit=0)


def backup_metadata(site: InstanceSpec) -> dict[str, str]:
    return {
        "database": site.configuration.parameters["database"],
        "shards": str(nodes.shard_count(site)),
    }


def build_restore_job(site: InstanceSpec) -> Json:
    assert site.origin is not None
    backup = site.origin.backup
    database, shards = backup.facts.get("database", ""), backup.facts.get("shards", "")
    # They are read from a bucket, to which a tenant may be able to write.
    if not (re.fullmatch("[a-z][a-z0-9_]*", database) and re.fullmatch("[1-9][0-9]?", shards)):
        raise DriverError(f"The record of {backup.name} in the backup store is damaged.")
    source = {"SOURCE_DATABASE": database, "SOURCE_SHARDS": shards}
    environment = {**_store_environment(site.origin.store, site.origin.folder), **source}
    return _build_job(site, "drill" if site.is_drill else "restore", environment, key=backup.name)


def _store_environment(store: BucketFolder, folder: str) -> _Environment:
    return {
        "FOLDER": config.store_url(store, folder),
        "KEY_ID": objects.secret_key_ref(store.secret, S3_ACCESS_KEY_ID),
        "SECRET_KEY": objects.secret_key_ref(store.secret, S3_SECRET_ACCESS_KEY),
    }


def _build_job(
    site: InstanceSpec, task: str, more: _Environment, key: str = "", **spec: int
) -> Json:
    """It is named after `key`, or else after all that it does."""
    environment = {
        "CLICKHOUSE_USER": ADMIN_LOGIN,
        "CLICKHOUSE_PASSWORD": objects.secret_key_ref(
            installations.internal_secret_name(site), ADMIN_LOGIN
        ),
        "AUTHORITY": objects.secret_key_ref(site.tls_secret, "ca.crt"),
        "DOMAIN": site.service_host(""),
        "NODES": " ".join(f"{each.shard}|{each.name}" for each in nodes.list_servers(site)),
        "SHARDS": str(nodes.shard_count(site)),
        "DATABASE": site.configuration.parameters["database"],
        **more,
    }
    command = ["bash", "-c", _SCRIPT, "tasks.sh", task]
    step = objects.build_container(
        task, nodes.server_image(site), command, environment, workingDir=objects.WORK_DIR
    )
    name = f"{site.name}-{task}-{objects.fingerprint(key or step)}"
    # One that has been superseded must not go on beside its successor.
    job = objects.build_job(
        site, name, [step], user=nodes.RUN_AS_USER, terminationGracePeriodSeconds=1
    )
    job["spec"] |= spec
    return job
