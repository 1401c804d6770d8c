-- Makes the groups that privileges.sql grants to. Roles that are not ours join "chandlery-other",
-- which has what PUBLIC loses for the sake of read-only logins.
DO $script$
DECLARE
  groups CONSTANT text[] := '{chandlery-read, chandlery-write, chandlery-other}';
  role text;
BEGIN
  FOR role IN SELECT unnest(groups) EXCEPT SELECT rolname FROM pg_roles LOOP
    EXECUTE format('CREATE ROLE %I', role);
  END LOOP;
  FOR role IN
    SELECT rolname FROM pg_roles r
    WHERE oid >= 16384 AND NOT rolsuper AND NOT rolreplication AND rolname <> ALL(groups)
      AND shobj_description(oid, 'pg_authid') IS DISTINCT FROM 'Managed by Chandlery'
      AND NOT pg_has_role('chandlery-other', r.oid, 'MEMBER')  -- No role may contain itself.
      AND NOT EXISTS (SELECT FROM pg_auth_members
        WHERE member = r.oid AND roleid = quote_ident('chandlery-other')::regrole)
  LOOP
    EXECUTE format('GRANT "chandlery-other" TO %I', role);
  END LOOP;
END $script$
