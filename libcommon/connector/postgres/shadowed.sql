-- What the schemas that come before pg_catalog in the path $1 define in the place of its own.
WITH earlier AS (
    SELECT oid FROM pg_namespace
    WHERE nspname = ANY (($1::name[])[:array_position($1::name[], 'pg_catalog') - 1])
)
SELECT 1 FROM pg_operator theirs JOIN pg_operator ours USING (oprname, oprleft, oprright)
WHERE theirs.oprnamespace IN (TABLE earlier) AND ours.oprnamespace = 'pg_catalog'::regnamespace
UNION ALL
SELECT 1 FROM pg_type theirs JOIN pg_type ours USING (typname)
WHERE theirs.typnamespace IN (TABLE earlier) AND ours.typnamespace = 'pg_catalog'::regnamespace
  AND ours.typtype = 'b' AND ours.typcategory <> 'A'
UNION ALL
SELECT 1 FROM pg_proc theirs JOIN pg_proc ours USING (proname)
WHERE theirs.pronamespace IN (TABLE earlier) AND ours.pronamespace = 'pg_catalog'::regnamespace
  AND proname IN ('count', 'min', 'max', 'sum') AND theirs.proargtypes = ours.proargtypes
LIMIT 1
