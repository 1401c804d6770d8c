-- Updates one database's extensions after an upgrade, and gives them back to the database's owner:
-- pg_upgrade leaves each at its old version, and the superuser's. Run after privileges.sql, whose
-- trigger carries the release that last ran this script as its comment.
DO $script$
DECLARE
  owner CONSTANT regrole := datdba FROM pg_database WHERE datname = current_database();
  release CONSTANT text := current_setting('server_version_num');
  last_release CONSTANT text := obj_description(oid, 'pg_event_trigger') FROM pg_event_trigger
    WHERE evtname = 'chandlery_grants';
  extension record;
BEGIN
  FOR extension IN
    SELECT e.oid, extname, extowner, trusted, extversion <> default_version AS outdated
    FROM pg_extension e
    JOIN pg_available_extensions a ON a.name = extname
    JOIN pg_available_extension_versions v ON (v.name, v.version) = (extname, default_version)
    WHERE last_release IS DISTINCT FROM release AND extname <> 'plpgsql'
      AND (trusted OR extname = 'vector')
    ORDER BY e.oid
  LOOP
    IF extension.trusted AND extension.extowner = 10 AND owner <> 10 THEN
      -- PostgreSQL has no ALTER EXTENSION ... OWNER TO.
      UPDATE pg_extension SET extowner = owner WHERE oid = extension.oid AND extowner = 10;
      CONTINUE WHEN NOT FOUND;  -- Another run of this script came first.
      INSERT INTO pg_shdepend
      SELECT oid, 'pg_extension'::regclass, extension.oid, 0, 'pg_authid'::regclass, owner, 'o'
      FROM pg_database WHERE datname = current_database();
      extension.extowner := owner;
    ELSIF extension.trusted AND last_release IS NULL THEN
      CONTINUE;  -- Nothing was upgraded, so its owner chose this version.
    END IF;
    CONTINUE WHEN NOT extension.outdated;
    BEGIN
      -- As its owner, so that nothing runs here that the owner could not run itself. Where pgvector
      -- is not marked as trusted, we enabled it, and only a superuser can update it.
      IF extension.trusted THEN
        EXECUTE format('SET LOCAL ROLE %s', extension.extowner::regrole);
      END IF;
      EXECUTE format('ALTER EXTENSION %I UPDATE', extension.extname);
      RESET ROLE;
    EXCEPTION
      WHEN lock_not_available OR deadlock_detected THEN RAISE;
      WHEN OTHERS THEN
        RAISE WARNING 'The extension % could not be updated: %', extension.extname, SQLERRM;
    END;
  END LOOP;
  IF last_release IS DISTINCT FROM release THEN
    EXECUTE format('COMMENT ON EVENT TRIGGER chandlery_grants IS %L', release);
  END IF;
END $script$
