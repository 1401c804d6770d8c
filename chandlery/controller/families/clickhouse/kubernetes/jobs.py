"""The Jobs that run `tasks.sh`. The operator has no objects for databases, logins or backups."""

import re
from collections.abc import Mapping
from importlib.resources import files

from chandlery.adapters.kube.builtin import JOB
from chandlery.contract.meta import Json
from chandlery.controller.families.clickhouse.kubernetes import config, installations, logins, nodes
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.live import Live
from chandlery.controller.planes.kubernetes.site import KEY_ID, SECRET_KEY, Site, Store
from chandlery.controller.planes.logins import ADMIN

_SCRIPT = files(__package__).joinpath("tasks.sh").read_text("utf-8")
_REJOIN_SECONDS = 600
_Environment = Mapping[str, str | Json]


def joining(site: Site) -> Json:
    """Once it is gone it is made anew, which is how a node with a new volume finds its way back."""
    return _job(site, "join", {}, ttlSecondsAfterFinished=_REJOIN_SECONDS)


def setting_logins(site: Site) -> tuple[Json, Json]:
    """A Secret, and the Job that reads it."""
    open_ = [] if site.tenants_blocked else site.logins
    values = {
        "STATEMENTS": ";\n".join(logins.statements(site)),
        **{f"PASSWORD_{at}": each.password for at, each in enumerate(open_)},
    }
    name = f"{site.name}-logins-{objects.fingerprint(values)}"
    environment: dict[str, str | Json] = {
        "USERNAMES": " ".join(each.username for each in open_),
        "ENDING_QUERIES": logins.ending_queries(site),
        **{key: objects.from_secret(name, key) for key in values},
    }
    return objects.secret(site, name, values), _job(site, "logins", environment)


def database_in(live: Live) -> str:
    """Returns the database that the engine's Jobs were given."""
    steps = (each["spec"]["template"]["spec"]["containers"][0] for each in live.all(JOB))
    variables = (variable for step in steps for variable in step["env"])
    return str(next(each["value"] for each in variables if each["name"] == "DATABASE"))


def backing_up(site: Site, name: str) -> Json:
    assert site.store is not None
    # ClickHouse refuses to write where an earlier try has begun.
    place = _place(site.store, site.store.backup_folder(name))
    return _job(site, "backup", place, key=name, backoffLimit=0)


def facts(site: Site) -> dict[str, str]:
    return {
        "database": site.configuration.parameters["database"],
        "shards": str(nodes.shards(site)),
    }


def restoring(site: Site) -> Json:
    assert site.origin is not None
    backup = site.origin.backup
    database, shards = backup.facts.get("database", ""), backup.facts.get("shards", "")
    # They are read from a bucket, to which a tenant may be able to write.
    if not (re.fullmatch("[a-z][a-z0-9_]*", database) and re.fullmatch("[1-9][0-9]?", shards)):
        raise DriverError(f"The record of {backup.name} in the backup store is damaged.")
    source = {"SOURCE_DATABASE": database, "SOURCE_SHARDS": shards}
    environment = {**_place(site.origin.store, site.origin.folder), **source}
    return _job(site, "drill" if site.is_drill else "restore", environment, key=backup.name)


def _place(store: Store, folder: str) -> _Environment:
    return {
        "FOLDER": config.url_of(store, folder),
        "KEY_ID": objects.from_secret(store.secret, KEY_ID),
        "SECRET_KEY": objects.from_secret(store.secret, SECRET_KEY),
    }


def _job(site: Site, task: str, more: _Environment, key: str = "", **spec: int) -> Json:
    """It is named after `key`, or else after all that it does."""
    environment = {
        "CLICKHOUSE_USER": ADMIN,
        "CLICKHOUSE_PASSWORD": objects.from_secret(installations.inner_secret_name(site), ADMIN),
        "AUTHORITY": objects.from_secret(site.tls_secret, "ca.crt"),
        "DOMAIN": site.service_host(""),
        "NODES": " ".join(f"{each.shard}|{each.name}" for each in nodes.servers(site)),
        "SHARDS": str(nodes.shards(site)),
        "DATABASE": site.configuration.parameters["database"],
        **more,
    }
    command = ["bash", "-c", _SCRIPT, "tasks.sh", task]
    step = objects.container(
        task, nodes.server_image(site), command, environment, workingDir=objects.WORK
    )
    name = f"{site.name}-{task}-{objects.fingerprint(key or step)}"
    # One that has been superseded must not go on beside its successor.
    job = objects.job(site, name, [step], user=nodes.USER, terminationGracePeriodSeconds=1)
    job["spec"] |= spec
    return job
