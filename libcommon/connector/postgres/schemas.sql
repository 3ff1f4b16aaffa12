-- Each schema that holds anything and is neither the system's nor an extension's, and whether it
-- has tables. An extension's counts once it holds a table that the extension neither made nor keeps
-- as a part of another, unless its name marks it as internal.
WITH extensions AS (SELECT classid, objid FROM pg_depend WHERE deptype = 'e')
SELECT nspname, (oid IN (SELECT relnamespace FROM pg_class WHERE relkind IN ('r', 'p', 'm')))::int
FROM pg_namespace
WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
  AND (('pg_namespace'::regclass, oid) NOT IN (TABLE extensions) OR nspname !~ '^_' AND oid IN (
      SELECT relnamespace FROM pg_class
      WHERE relkind IN ('r', 'p') AND ('pg_class'::regclass, oid) NOT IN (TABLE extensions)
        AND oid NOT IN (SELECT inhrelid FROM pg_inherits)))
  AND oid IN (SELECT relnamespace FROM pg_class UNION SELECT pronamespace FROM pg_proc)
ORDER BY nspname
