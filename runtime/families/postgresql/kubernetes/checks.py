"""Jobs that ask PostgreSQL itself. Each ends once the engine is as the site wants it."""

import json

from contract.kinds.user import Access
from contract.meta import Json
from runtime.families.postgresql import sizing
from runtime.families.postgresql.blueprint import MARK
from runtime.families.postgresql.kubernetes import roles, tuning
from runtime.families.postgresql.kubernetes.blueprint import ADMIN
from runtime.families.postgresql.kubernetes.names import USER_ID, image_of
from runtime.planes.kubernetes import objects
from runtime.planes.kubernetes.site import Site, stem_of

# The statements come in as one variable and the values as another, which psql quotes.
_UNTIL_IT_PASSES = """until printf %s "$STATEMENTS" |
  psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 --set "given=$GIVEN" >/dev/null
do sleep 2; done"""
# An owner can set these for their database, and must not steer a superuser by them.
_OPTIONS = (
    "-c search_path=pg_catalog -c role=none -c default_transaction_read_only=off"
    " -c statement_timeout=0 -c lock_timeout=10s"
)
# `\gset` fails unless its query has exactly one row, so such a query is an assertion.
_LOGINS = r"""
SELECT g->>'database' AS database, g->>'was' AS was, g->>'owner' AS owner, g->>'mark' AS mark,
  g->'known' AS known, g->'open' AS open, g->'writers' AS writers
  FROM (SELECT :'given'::jsonb AS g) AS given \gset
SELECT 1 AS roles_are_made FROM pg_roles
  WHERE :'known'::jsonb ? rolname AND rolcanlogin = (:'open'::jsonb ? rolname) AND (rolsuper
    OR pg_has_role(oid, 'pg_write_all_data', 'member') = (:'writers'::jsonb ? rolname))
  HAVING count(*) = jsonb_array_length(:'known'::jsonb) \gset
SELECT format('ALTER ROLE %I NOLOGIN NOSUPERUSER PASSWORD NULL', rolname) FROM pg_roles
  WHERE shobj_description(oid, 'pg_authid') = :'mark' AND NOT :'known'::jsonb ? rolname \gexec
SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
  JOIN pg_roles ON pg_roles.oid = usesysid WHERE NOT rolcanlogin;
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
_SETTINGS = rf"""
SELECT 1 AS settings_are_read WHERE NOT pg_is_in_recovery()
  AND current_setting('{sizing.MARK_SETTING}', true) = :'given'::jsonb->>'mark'
  AND NOT EXISTS (SELECT FROM pg_settings WHERE pending_restart) \gset
"""
# A recovery stops at the first commit after its moment, and fails if the archive has none.
_ARCHIVE = "SET synchronous_commit = local; SELECT pg_current_xact_id(); SELECT pg_switch_wal();"


def logins(site: Site) -> Json:
    """Does what the operator does not: it ends sessions, and shuts out a backup's old logins."""
    names, parameters = list(roles.passwords(site)), site.shape.parameters
    given = {
        "database": parameters["database"],
        "was": (site.origin.backup.parameters if site.origin else parameters)["database"],
        "owner": parameters["owner"],
        "mark": MARK,
        "known": names,
        "open": [ADMIN] if site.closed else names,
        "writers": [each.username for each in site.logins if each.access is Access.READ_WRITE],
        "fresh": not (site.origin or site.engine.provisioned),
    }
    return _job(site, "logins", _LOGINS, given)


def settings(site: Site) -> Json:
    mark = tuning.parameters(site.shape)[sizing.MARK_SETTING]
    return _job(site, "settings", _SETTINGS, {"mark": mark})


def archive(site: Site, source: str) -> Json:
    """`source` is the stem of the engine that is to archive all it has."""
    return _job(site, "archive", _ARCHIVE, {}, source)


def archive_of_origin(site: Site) -> list[Json]:
    wanted = site.origin and site.origin.moment and not site.serves
    return [archive(site, stem_of(site.origin.engine))] if site.origin and wanted else []


def admin_secret(site: Site) -> Json:
    """By which another engine's restore reaches this one, whichever copy serves."""
    values = {"password": roles.passwords(site)[ADMIN], "ca.crt": site.engine.secrets["ca.crt"]}
    return objects.secret(site, f"{site.stem}-admin", values)


def _job(site: Site, purpose: str, statements: str, given: Json, stem: str = "") -> Json:
    host, password, authority = (
        (f"{stem}-read-write", f"{stem}-admin", f"{stem}-admin")
        if stem
        else (f"{site.name}-rw", roles.secret_name(site, ADMIN), site.tls_secret)
    )
    environment: dict[str, str | Json] = {
        "PGHOST": site.host(host),
        "PGUSER": ADMIN,
        "PGPASSWORD": objects.from_secret(password, "password"),
        "PGDATABASE": "postgres",
        "PGSSLMODE": "verify-full",
        "PGSSLROOTCERT": "/tls/ca.crt",
        "PGCONNECT_TIMEOUT": "10",
        "PGOPTIONS": _OPTIONS,
        "STATEMENTS": statements,
        "GIVEN": json.dumps(given),
    }
    command = ["sh", "-c", _UNTIL_IT_PASSES]
    step = objects.container(purpose, image_of(site), command, environment, {"tls": "/tls"})
    items = [{"key": "ca.crt", "path": "ca.crt"}]
    volume = {"name": "tls", "secret": {"secretName": authority, "items": items}}
    name = f"{site.name}-{purpose}-{objects.fingerprint(step)}"
    return objects.job(site, name, [step], user=USER_ID, volumes=[volume])
