-- Each schema that holds anything and is neither the system's nor an extension's, and whether it
-- has tables.
SELECT nspname, (oid IN (SELECT relnamespace FROM pg_class WHERE relkind IN ('r', 'p', 'm')))::int
FROM pg_namespace
WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
  AND oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_namespace'::regclass AND deptype = 'e')
  AND oid IN (SELECT relnamespace FROM pg_class UNION SELECT pronamespace FROM pg_proc)
ORDER BY nspname
