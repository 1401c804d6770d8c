"""Builds the Jobs that repair privileges and extensions, and list unlogged tables."""

import json
from contextlib import suppress

from chandlery.adapters.kube.builtin import POD
from chandlery.contract.kinds.service_status import UnloggedTables
from chandlery.contract.meta import Json, get_path
from chandlery.controller.families.postgresql import maintenance_sql
from chandlery.controller.families.postgresql.kubernetes import sql_jobs
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects, name_of

_REPEAT_SECONDS = 120
# An upgrade, or a restore's renaming, must be over first.
_PREPARE_SQL = rf"""
SELECT 1 AS is_as_wanted FROM pg_database, (SELECT :'given'::jsonb AS g) AS given
  WHERE datname = g->>'database' AND pg_get_userbyid(datdba) = g->>'owner' AND starts_with(
    split_part(current_setting('server_version'), ' ', 1) || '.', g->>'release') \gset
{maintenance_sql.CREATE_GROUPS};
{maintenance_sql.LIST_DATABASES};
"""
_PER_DATABASE_SQL = ";\n".join(
    [
        "SET synchronous_commit = local",
        *maintenance_sql.REPAIR_SCRIPTS,
        maintenance_sql.LIST_UNLOGGED_TABLES,
    ]
)
_SCRIPT = """in_every_database() {
  databases=$(run "$STATEMENTS") || return
  printf '%s\\n' "$databases" | while IFS= read -r database; do
    (export PGDATABASE="$database"; run "$IN_A_DATABASE") || exit
  done
}
until in_every_database >"$REPORT"; do sleep 2; done"""


def initial_job(instance: InstanceSpec) -> Json:
    """Returns the Job that must pass on each release before the engine counts as up to date."""
    return _build_job(instance, "upkeep")


def build_jobs(instance: InstanceSpec) -> list[Json]:
    repeats = instance.is_serving and not instance.retained
    return [initial_job(instance), *([_periodic_job(instance)] if repeats else [])]


def _periodic_job(instance: InstanceSpec) -> Json:
    """Returns a Job that repeats: Kubernetes deletes it after its TTL, and we create it again."""
    job = _build_job(instance, "tables")
    job["spec"]["ttlSecondsAfterFinished"] = _REPEAT_SECONDS
    return job


def _build_job(instance: InstanceSpec, purpose: str) -> Json:
    variables = {
        "STATEMENTS": _PREPARE_SQL,
        "IN_A_DATABASE": _PER_DATABASE_SQL,
        "REPORT": "/dev/termination-log",
    }
    inputs = {key: instance.configuration.parameters[key] for key in ("database", "owner")}
    # A retained engine's release is no longer known, and no upgrade is under way.
    inputs["release"] = "" if instance.retained else f"{instance.release}."
    return sql_jobs.build_sql_job(instance, purpose, variables, inputs, _SCRIPT)


def read_unlogged_tables(instance: InstanceSpec, live: LiveObjects) -> UnloggedTables | None:
    """Returns what the latest Job reported, or None while it runs."""
    job = _periodic_job(instance) if instance.engine.provisioned else initial_job(instance)
    for pod in live.all(POD, {"batch.kubernetes.io/job-name": name_of(job)}):
        for container in get_path(pod, "status.containerStatuses") or []:
            ended = get_path(container, "state.terminated") or {}
            if ended.get("exitCode") == 0 and ended.get("message"):
                with suppress(ValueError):  # The kubelet cuts a message that is too long.
                    reports = [json.loads(line) for line in ended["message"].strip().split("\n")]
                    database = instance.configuration.parameters["database"]
                    return maintenance_sql.merge_unlogged_tables(reports, database)
    return None
