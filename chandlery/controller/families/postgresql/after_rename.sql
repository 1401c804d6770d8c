-- Keeps what relied on the old names working, after a restore has renamed the database or its
-- owner. Run as a superuser in that database, with the old names in the two settings below.
DO $script$
DECLARE
  old_database CONSTANT text := current_setting('chandlery.old_database');
  old_owner CONSTANT text := current_setting('chandlery.old_owner');
  owner CONSTANT oid := datdba FROM pg_database WHERE datname = current_database();
  database CONSTANT oid := oid FROM pg_database WHERE datname = current_database();
  search_path text;
  prefix text;
  rest text;
BEGIN
  -- "$user" in the owner's search_path led to the schema of its old name.
  IF old_owner <> pg_get_userbyid(owner) AND to_regnamespace(quote_ident(old_owner)) IS NOT NULL THEN
    SELECT substr(setting, 13) INTO search_path
    FROM pg_db_role_setting, unnest(setconfig) AS setting
    WHERE setdatabase IN (0, database) AND setrole IN (0, owner) AND setting ^@ 'search_path='
    ORDER BY setrole DESC, setdatabase DESC LIMIT 1;
    search_path := coalesce(search_path, '"$user", public');
    IF strpos(search_path, '"$user"') > 0 THEN
      -- Only this statement runs with the tenant's path, and it looks up nothing.
      rest := format('ALTER ROLE %s IN DATABASE %I SET search_path FROM CURRENT;'
        ' SET LOCAL search_path = pg_catalog, pg_temp', owner::regrole, current_database());
      search_path := replace(search_path, '"$user"', '"$user", ' || quote_ident(old_owner));
      EXECUTE format('SELECT set_config(''search_path'', %L, true); %s', search_path, rest);
    END IF;
  END IF;

  -- A routine's body is text, and may spell out database.schema.object. Only a name that leads to
  -- one of this database's objects is changed.
  IF old_database <> current_database() THEN
    prefix := '(?<![[:alnum:]_$."])(?:' || old_database || '|"' || old_database || '")\.';
    FOR rest IN
      SELECT DISTINCT hit[1] FROM pg_proc,
        regexp_matches(prosrc, prefix || '((?:\w+|"[^"]+")\.(?:\w+|"[^"]+"))', 'gi') AS hit
      WHERE oid >= 16384 AND hit[1] !~ '(^|\.)[0-9]'
    LOOP
      CONTINUE WHEN NOT EXISTS (
        SELECT FROM pg_namespace n, (
          SELECT relnamespace, relname FROM pg_class
          UNION ALL SELECT pronamespace, proname FROM pg_proc
          UNION ALL SELECT typnamespace, typname FROM pg_type) AS object
        WHERE n.oid = relnamespace AND ARRAY[nspname, relname]::text[] = parse_ident(rest));
      UPDATE pg_proc SET prosrc = regexp_replace(prosrc,
        prefix || '(?=' || regexp_replace(rest, '\W', '\\\&', 'g') || '(?!\w))',
        quote_ident(current_database()) || '.', 'gi')
      WHERE oid >= 16384 AND strpos(prosrc, rest) > 0
        AND prolang IN (SELECT oid FROM pg_language WHERE lanname IN ('sql', 'plpgsql'));
    END LOOP;
  END IF;
END $script$
