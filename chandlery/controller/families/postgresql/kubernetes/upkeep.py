"""Jobs that keep each database's privileges and extensions right, and list its unlogged tables."""

import json
from contextlib import suppress

from chandlery.adapters.kube.builtin import POD
from chandlery.contract.kinds.service_status import UnloggedTables
from chandlery.contract.meta import Json, value_at
from chandlery.controller.families.postgresql import upkeep
from chandlery.controller.families.postgresql.kubernetes import checks
from chandlery.controller.planes.kubernetes.live import Live, name_of
from chandlery.controller.planes.kubernetes.site import Site

_REPEAT_SECONDS = 120
# An upgrade, or a restore's renaming, must be over first.
_STATEMENTS = rf"""
SELECT 1 AS is_as_wanted FROM pg_database, (SELECT :'given'::jsonb AS g) AS given
  WHERE datname = g->>'database' AND pg_get_userbyid(datdba) = g->>'owner' AND starts_with(
    split_part(current_setting('server_version'), ' ', 1) || '.', g->>'release') \gset
{upkeep.MAKE_GROUPS};
{upkeep.DATABASES};
"""
_IN_A_DATABASE = ";\n".join(
    ["SET synchronous_commit = local", *upkeep.SCRIPTS, upkeep.UNLOGGED_TABLES]
)
_SCRIPT = """in_every_database() {
  databases=$(run "$STATEMENTS") || return
  printf '%s\\n' "$databases" | while IFS= read -r database; do
    (export PGDATABASE="$database"; run "$IN_A_DATABASE") || exit
  done
}
until in_every_database >"$REPORT"; do sleep 2; done"""


def first(site: Site) -> Json:
    """Returns the Job that must pass on each release before the engine counts as up to date."""
    return _job(site, "upkeep")


def jobs(site: Site) -> list[Json]:
    return [first(site), *([_repeated(site)] if site.is_serving and not site.retained else [])]


def _repeated(site: Site) -> Json:
    """Kubernetes removes this Job a while after it has ended, and then it is made again."""
    job = _job(site, "tables")
    job["spec"]["ttlSecondsAfterFinished"] = _REPEAT_SECONDS
    return job


def _job(site: Site, purpose: str) -> Json:
    variables = {
        "STATEMENTS": _STATEMENTS,
        "IN_A_DATABASE": _IN_A_DATABASE,
        "REPORT": "/dev/termination-log",
    }
    given = {key: site.configuration.parameters[key] for key in ("database", "owner")}
    # A kept engine's release is no longer known, and no upgrade is under way.
    given["release"] = "" if site.retained else f"{site.release}."
    return checks.job(site, purpose, variables, given, _SCRIPT)


def unlogged_tables(site: Site, live: Live) -> UnloggedTables | None:
    """Returns what the latest Job reported, or None while it runs."""
    job = _repeated(site) if site.engine.provisioned else first(site)
    for pod in live.all(POD, {"batch.kubernetes.io/job-name": name_of(job)}):
        for container in value_at(pod, "status.containerStatuses") or []:
            ended = value_at(container, "state.terminated") or {}
            if ended.get("exitCode") == 0 and ended.get("message"):
                with suppress(ValueError):  # The kubelet cuts a message that is too long.
                    reports = [json.loads(line) for line in ended["message"].strip().split("\n")]
                    return upkeep.tables_in(reports, site.configuration.parameters["database"])
    return None
