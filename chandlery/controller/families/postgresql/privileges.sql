-- Gives the groups of read-only and read-write logins their privileges in one database.
-- PostgreSQL's pg_read_all_data and pg_write_all_data would also open the system catalogs, with
-- every password hash. Run as a superuser, outside a transaction. It changes only what differs.
DO $script$
DECLARE
  trigger_body CONSTANT text := $body$
    DECLARE
      statement text;
    BEGIN
      FOR statement IN
        SELECT chandlery_grant(classid, objid) FROM pg_event_trigger_ddl_commands()
      LOOP
        CONTINUE WHEN statement IS NULL;
        EXECUTE statement;
      END LOOP;
    END $body$;
  -- Returns the GRANT that a schema or relation lacks, or NULL.
  grant_body CONSTANT text := $body$
    SELECT format('GRANT USAGE ON SCHEMA %I TO "chandlery-read"', nspname) FROM pg_namespace
    WHERE $1 = 'pg_namespace'::regclass AND oid = $2
      AND nspname !~ '^pg_' AND nspname <> 'information_schema'
      AND NOT EXISTS (SELECT FROM aclexplode(nspacl)
        WHERE grantee = '"chandlery-read"'::regrole AND privilege_type = 'USAGE')
    UNION ALL
    SELECT format(
      'GRANT SELECT ON %1$s TO "chandlery-read"; GRANT %2$s ON %1$s TO "chandlery-write"',
      c.oid::regclass, CASE relkind WHEN 'S' THEN 'UPDATE' ELSE 'INSERT, UPDATE, DELETE' END)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE $1 = 'pg_class'::regclass AND c.oid = $2 AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S')
      AND nspname !~ '^pg_' AND nspname <> 'information_schema'
      AND CASE relkind WHEN 'S' THEN 2 ELSE 4 END > (
        SELECT count(DISTINCT privilege_type) FROM aclexplode(relacl)
        WHERE grantee = '"chandlery-read"'::regrole AND privilege_type = 'SELECT'
          OR grantee = '"chandlery-write"'::regrole
            AND privilege_type IN ('INSERT', 'UPDATE', 'DELETE')) $body$;
  statement text;
  writer record;
BEGIN
  -- The trigger grants on each new schema, table and sequence, whoever creates it. As parts of
  -- pg_catalog and of plpgsql, these objects stay out of dumps, which an owner could not restore.
  IF NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtname = 'chandlery_grants') THEN
    EXECUTE format('CREATE OR REPLACE FUNCTION pg_catalog.chandlery_grant(oid, oid) RETURNS text'
      ' LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS %L', grant_body);
    EXECUTE format('CREATE OR REPLACE FUNCTION pg_catalog.chandlery_grants() RETURNS event_trigger'
      ' LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS %L',
      trigger_body);
    CREATE EVENT TRIGGER chandlery_grants ON ddl_command_end
      WHEN TAG IN ('CREATE SCHEMA', 'CREATE TABLE', 'CREATE TABLE AS', 'SELECT INTO', 'CREATE VIEW',
        'CREATE MATERIALIZED VIEW', 'CREATE SEQUENCE', 'CREATE FOREIGN TABLE', 'ALTER TABLE',
        'IMPORT FOREIGN SCHEMA')
      EXECUTE FUNCTION pg_catalog.chandlery_grants();
    ALTER EXTENSION plpgsql ADD EVENT TRIGGER chandlery_grants;
    COMMIT;
  END IF;

  FOR statement IN
    SELECT chandlery_grant(tableoid, oid) FROM pg_namespace
    UNION ALL
    SELECT chandlery_grant(tableoid, oid) FROM pg_class
    WHERE oid >= 16384 AND relkind NOT IN ('i', 't')
  LOOP
    CONTINUE WHEN statement IS NULL;
    EXECUTE statement;
    COMMIT;  -- One transaction for them all could run out of locks.
  END LOOP;

  -- PostgreSQL lets every login write in these ways. All but the read-only logins keep them.
  IF has_database_privilege('public', current_database(), 'TEMPORARY') THEN
    EXECUTE format('REVOKE TEMPORARY ON DATABASE %1$I FROM PUBLIC; GRANT TEMPORARY ON DATABASE %1$I'
      ' TO "chandlery-write", "chandlery-other"', current_database());
  END IF;
  IF current_setting('server_version_num')::int < 150000
    AND has_schema_privilege('public', to_regnamespace('public'), 'CREATE')
  THEN
    REVOKE CREATE ON SCHEMA public FROM PUBLIC;
    GRANT CREATE ON SCHEMA public TO pg_database_owner, "chandlery-write", "chandlery-other";
  END IF;
  FOR writer IN
    SELECT oid, oid::regprocedure AS signature FROM pg_proc
    WHERE pronamespace = 'pg_catalog'::regnamespace
      AND proname IN ('lo_creat', 'lo_create', 'lo_from_bytea', 'lo_put', 'lowrite', 'lo_truncate',
        'lo_truncate64', 'lo_unlink', 'pg_logical_emit_message')
      AND has_function_privilege('public', oid, 'EXECUTE')
  LOOP
    EXECUTE format('REVOKE EXECUTE ON FUNCTION %1$s FROM PUBLIC; GRANT EXECUTE ON FUNCTION %1$s'
      ' TO pg_database_owner, "chandlery-write", "chandlery-other"', writer.signature);
    -- pg_dump and pg_upgrade leave out the privileges that are recorded as a function's first.
    DELETE FROM pg_init_privs WHERE classoid = 'pg_proc'::regclass AND objoid = writer.oid;
    INSERT INTO pg_init_privs SELECT oid, tableoid, 0, 'i', proacl FROM pg_proc
    WHERE oid = writer.oid;
  END LOOP;
END $script$
