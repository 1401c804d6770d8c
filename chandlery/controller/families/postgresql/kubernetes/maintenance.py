"""Jobs that keep each database's privileges and extensions right, and list its unlogged tables."""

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


def initial_job(site: InstanceSpec) -> Json:
    """Returns the Job that must pass on each release before the engine counts as up to date."""
    return _build_job(site, "upkeep")


def build_jobs(site: InstanceSpec) -> list[Json]:
    return [
        initial_job(site),
        *([_periodic_job(site)] if site.is_serving and not site.retained else []),
    ]


def _periodic_job(site: InstanceSpec) -> Json:
    """Kubernetes removes this Job a while after it has ended, and then it is made again."""
    job = _build_job(site, "tables")
    job["spec"]["ttlSecondsAfterFinished"] = _REPEAT_SECONDS
    return job


def _build_job(site: InstanceSpec, purpose: str) -> Json:
    variables = {
        "STATEMENTS": _PREPARE_SQL,
        "IN_A_DATABASE": _PER_DATABASE_SQL,
        "REPORT": "/dev/termination-log",
    }
    given = {key: site.configuration.parameters[key] for key in ("database", "owner")}
    # A kept engine's release is no longer known, and no upgrade is under way.
    given["release"] = "" if site.retained else f"{site.release}."
    return sql_jobs.build_sql_job(site, purpose, variables, given, _SCRIPT)


def read_unlogged_tables(site: InstanceSpec, live: LiveObjects) -> UnloggedTables | None:
    """Returns what the latest Job reported, or None while it runs."""
    job = _periodic_job(site) if site.engine.provisioned else initial_job(site)
    for pod in live.all(POD, {"batch.kubernetes.io/job-name": name_of(job)}):
        for container in get_path(pod, "status.containerStatuses") or []:
            ended = get_path(container, "state.terminated") or {}
            if ended.get("exitCode") == 0 and ended.get("message"):
                with suppress(ValueError):  # The kubelet cuts a message that is too long.
                    reports = [json.loads(line) for line in ended["message"].strip().split("\n")]
                    return maintenance_sql.merge_unlogged_tables(
                        reports, site.configuration.parameters["database"]
                    )
    return None
