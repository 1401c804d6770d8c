"""Builds the Jobs that run SQL in PostgreSQL. Each completes once the engine matches its spec."""

import json

from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import Json
from chandlery.controller.families.postgresql import maintenance_sql, sizing
from chandlery.controller.families.postgresql.blueprint import MANAGED_ROLE_COMMENT
from chandlery.controller.families.postgresql.kubernetes import roles, tuning
from chandlery.controller.families.postgresql.kubernetes.names import USER_ID, postgres_image
from chandlery.controller.families.postgresql.wal import segment_end_lsn
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec, engine_name_prefix
from chandlery.controller.planes.logins import ADMIN_LOGIN

# The statements come in as one variable and the values as another, which psql quotes.
_RUN_FUNCTION = """run() {
  printf %s "$1" | psql --no-psqlrc -qAt --set ON_ERROR_STOP=1 --set "given=$GIVEN"
}
"""
_RETRY_SCRIPT = 'until run "$STATEMENTS" >/dev/null; do sleep 2; done'
# A replica has the primary's certificate, so the name stays and only the address changes.
_RETRY_ON_ALL_MEMBERS_SCRIPT = """everywhere() {
  run "$STATEMENTS" >/dev/null && replicas=$(run "$REPLICAS") || return
  for address in $replicas; do
    (export PGHOSTADDR="$address"; run "$ON_REPLICAS" >/dev/null) || return
  done
}
until everywhere; do sleep 2; done"""
_PGOPTIONS = " ".join(
    f"-c {setting}"
    for setting in (
        *maintenance_sql.SAFE_SESSION_SETTINGS,
        "statement_timeout=0",
        "lock_timeout=10s",
    )
)
# `\gset` fails unless its query has exactly one row, so such a query is an assertion.
_READ_INPUTS_SQL = r"""
SELECT g->>'database' AS database, g->>'was' AS was, g->>'owner' AS owner, g->>'mark' AS mark,
  g->>'ownerWas' AS owner_was, g->'known' AS known, g->'open' AS open, g->'writers' AS writers
  FROM (SELECT :'given'::jsonb AS g) AS given \gset
"""
_END_SESSIONS_SQL = """
SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
  JOIN pg_roles ON pg_roles.oid = usesysid WHERE NOT rolcanlogin;
"""
# The backup's owner and the new one trade names, so that the owner keeps its grants, policies,
# default privileges and settings. The operator expects to find both names.
_SWAP_OWNER_NAMES_SQL = r"""
SELECT format('ALTER ROLE %1$I RENAME TO "chandlery-renamed"; ALTER ROLE %2$I RENAME TO %1$I;'
    ' ALTER ROLE "chandlery-renamed" RENAME TO %2$I; ALTER ROLE %1$I LOGIN PASSWORD %3$L',
    :'owner', :'owner_was', rolpassword)
  FROM pg_authid, pg_database WHERE rolname = :'owner' AND :'owner' <> :'owner_was'
    AND datname IN (:'was', :'database') AND pg_get_userbyid(datdba) = :'owner_was' \gexec
"""
_LOGINS_SQL = rf"""{_READ_INPUTS_SQL}
SELECT 1 AS roles_are_made FROM pg_roles
  WHERE :'known'::jsonb ? rolname AND rolcanlogin = (:'open'::jsonb ? rolname) AND (rolsuper
    OR pg_has_role(oid, '{maintenance_sql.WRITERS_GROUP}', 'member') = (:'writers'::jsonb ? rolname)
      AND NOT pg_has_role(oid, 'pg_read_all_data', 'member')
      AND NOT pg_has_role(oid, 'pg_write_all_data', 'member'))
  HAVING count(*) = jsonb_array_length(:'known'::jsonb) \gset
{_SWAP_OWNER_NAMES_SQL}
SELECT format('ALTER ROLE %I NOLOGIN NOSUPERUSER PASSWORD NULL', rolname) FROM pg_roles
  WHERE shobj_description(oid, 'pg_authid') = :'mark' AND NOT :'known'::jsonb ? rolname \gexec
{_END_SESSIONS_SQL}
SELECT format('ALTER DATABASE %I RENAME TO %I', :'was', :'database')
  WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'database') \gexec
\connect :"database"
SELECT format('REASSIGN OWNED BY %I TO %I', rolname, :'owner') FROM pg_roles
  WHERE shobj_description(oid, 'pg_authid') = :'mark' AND NOT :'known'::jsonb ? rolname \gexec
SELECT format('GRANT CONNECT ON DATABASE %I TO %I', :'database', name)
  FROM jsonb_array_elements_text(:'known'::jsonb) AS name \gexec
SELECT 'CREATE EXTENSION vector SCHEMA public' FROM pg_available_extensions
  WHERE name = 'vector' AND installed_version IS NULL AND to_regtype('public.vector') IS NULL
    AND to_regnamespace('public') IS NOT NULL AND :'given'::jsonb->'fresh' = 'true' \gexec
"""
_AFTER_RENAME_SQL = f"""
SELECT set_config('chandlery.old_database', :'was', false),
  set_config('chandlery.old_owner', :'owner_was', false);
{maintenance_sql.AFTER_RENAME};
"""
_LIST_REPLICAS_SQL = """
SELECT DISTINCT host(client_addr) FROM pg_stat_replication
  WHERE usename = 'streaming_replica' AND state IN ('streaming', 'catchup')
"""
_REPLICA_LOGINS_SQL = rf"""{_READ_INPUTS_SQL}
SELECT 1 AS has_replayed_them WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolcanlogin
  AND shobj_description(oid, 'pg_authid') = :'mark' AND NOT :'open'::jsonb ? rolname) \gset
{_END_SESSIONS_SQL}
"""
_CHECK_SETTINGS_SQL = rf"""
SELECT 1 AS settings_are_read WHERE NOT pg_is_in_recovery()
  AND current_setting('{sizing.FINGERPRINT_SETTING}', true) = :'given'::jsonb->>'mark'
  AND NOT EXISTS (SELECT FROM pg_settings WHERE pending_restart) \gset
"""
# A recovery stops at the first commit after its target time, and fails if the archive has none.
_SWITCH_WAL_SQL = (
    "SET synchronous_commit = local; SELECT pg_current_xact_id(); SELECT pg_switch_wal();"
)
# The new timeline's history says where recovery ended. A full segment may end in part of a
# record, for which a megabyte is allowed.
_CHECK_REPLAY_SQL = r"""
SELECT format('Replay ended in the WAL segment %s, short of the archive''s end in %s.'
    ' That segment is damaged, or the next is missing.',
    upper(lpad(to_hex(timeline), 8, '0')) || substr(pg_walfile_name(lsn + 1), 9), g->>'last')
  FROM (SELECT :'given'::jsonb AS g) AS given, LATERAL (
    SELECT found[1]::int AS timeline, found[2]::pg_lsn AS lsn FROM regexp_matches(
      pg_read_file(format('pg_wal/%s.history', left(pg_walfile_name(pg_current_wal_lsn()), 8))),
      '^(\d+)\t(\S+)', 'gn') AS found
    ORDER BY lsn DESC LIMIT 1) AS ended
  WHERE lsn + 1048576 < (g->>'end')::pg_lsn;
"""
_FAIL_ON_OUTPUT_SCRIPT = """until answer=$(run "$STATEMENTS"); do sleep 2; done
[ -z "$answer" ] || { echo "$answer" >&2; exit 1; }"""


def logins_job(instance: InstanceSpec) -> Json:
    """Builds the Job for what the operator omits: ending sessions, disabling a backup's logins."""
    names = list(roles.passwords_by_username(instance))
    parameters = instance.configuration.parameters
    before = instance.origin.backup.parameters if instance.origin else parameters
    inputs = {
        "database": parameters["database"],
        "was": before["database"],
        "ownerWas": before["owner"],
        "owner": parameters["owner"],
        "mark": MANAGED_ROLE_COMMENT,
        "known": names,
        "open": [ADMIN_LOGIN] if instance.tenants_blocked else names,
        "writers": [
            login.username for login in instance.logins if login.access is UserAccess.READ_WRITE
        ],
        "fresh": not (instance.origin or instance.engine.provisioned),
    }
    renamed = any(before[key] != parameters[key] for key in ("database", "owner"))
    statements = {
        "STATEMENTS": _LOGINS_SQL
        + (_AFTER_RENAME_SQL if renamed and not instance.is_serving else ""),
        "REPLICAS": _LIST_REPLICAS_SQL,
        "ON_REPLICAS": _REPLICA_LOGINS_SQL,
    }
    return build_sql_job(instance, "logins", statements, inputs, _RETRY_ON_ALL_MEMBERS_SCRIPT)


def settings_check_job(instance: InstanceSpec) -> Json:
    value = tuning.build_parameters(instance.configuration)[sizing.FINGERPRINT_SETTING]
    return build_sql_job(instance, "settings", {"STATEMENTS": _CHECK_SETTINGS_SQL}, {"mark": value})


def switch_wal_job(instance: InstanceSpec, source: str) -> Json:
    """Builds a Job that makes an engine archive its current WAL. `source` is its name prefix."""
    variables = {"STATEMENTS": _SWITCH_WAL_SQL}
    return build_sql_job(instance, "archive", variables, {}, name_prefix=source)


def origin_switch_wal_jobs(instance: InstanceSpec) -> list[Json]:
    if not (instance.origin and instance.origin.target_time) or instance.is_serving:
        return []
    return [switch_wal_job(instance, engine_name_prefix(instance.origin.engine))]


def replay_check_job(instance: InstanceSpec) -> Json | None:
    """Builds a drill's Job that fails if recovery ended before the archive did, as on bad WAL."""
    if not (instance.is_drill and instance.origin and (last := instance.origin.archive_end)):
        return None
    inputs = {"end": segment_end_lsn(last), "last": last}
    variables = {"STATEMENTS": _CHECK_REPLAY_SQL}
    return build_sql_job(instance, "replayed", variables, inputs, _FAIL_ON_OUTPUT_SCRIPT)


def build_admin_secret(instance: InstanceSpec) -> Json:
    """Builds the Secret with which another engine's restore reaches the serving instance."""
    values = {
        "password": roles.passwords_by_username(instance)[ADMIN_LOGIN],
        "ca.crt": instance.engine.secrets["ca.crt"],
    }
    return objects.build_secret(instance, f"{instance.name_prefix}-admin", values)


def build_sql_job(
    instance: InstanceSpec,
    purpose: str,
    variables: dict[str, str],
    inputs: Json,
    script: str = _RETRY_SCRIPT,
    name_prefix: str = "",
) -> Json:
    """Returns a Job whose shell script can `run` the SQL in its variables as a superuser."""
    if name_prefix:
        host = f"{name_prefix}-read-write"
        password_secret = ca_secret = f"{name_prefix}-admin"
    else:
        host = f"{instance.name}-rw"
        password_secret, ca_secret = roles.secret_name(instance, ADMIN_LOGIN), instance.tls_secret
    environment: dict[str, str | Json] = {
        "PGHOST": instance.service_host(host),
        "PGUSER": ADMIN_LOGIN,
        "PGPASSWORD": objects.secret_key_ref(password_secret, "password"),
        "PGDATABASE": "postgres",
        "PGSSLMODE": "verify-full",
        "PGSSLROOTCERT": "/tls/ca.crt",
        "PGCONNECT_TIMEOUT": "10",
        "PGOPTIONS": _PGOPTIONS,
        **variables,
        "GIVEN": json.dumps(inputs),
    }
    image, command = postgres_image(instance), ["sh", "-c", _RUN_FUNCTION + script]
    step = objects.build_container(purpose, image, command, environment, {"tls": "/tls"})
    items = [{"key": "ca.crt", "path": "ca.crt"}]
    volume = {"name": "tls", "secret": {"secretName": ca_secret, "items": items}}
    name = f"{instance.name}-{purpose}-{objects.fingerprint(step)}"
    return objects.build_job(instance, name, [step], user=USER_ID, volumes=[volume])
