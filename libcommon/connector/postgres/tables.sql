-- The base tables of the schema $1, from statistics alone, so that none is locked. A partition
-- counts towards its root, and stands by itself only where its parent is in another schema.
WITH RECURSIVE listed AS (
    SELECT c.oid, relname
    FROM pg_class c
    WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1::name)
      AND relkind IN ('r', 'p')
      AND NOT (relispartition AND EXISTS (
          SELECT FROM pg_inherits JOIN pg_class parent ON parent.oid = inhparent
          WHERE inhrelid = c.oid AND parent.relnamespace = c.relnamespace))
), tree AS (
    SELECT relname, oid AS relation FROM listed
  UNION
    SELECT relname, inhrelid FROM pg_inherits JOIN tree ON inhparent = relation
)
SELECT $1::name, tree.relname,
       sum(CASE WHEN relkind = 'p' THEN 0
                ELSE greatest(reltuples::bigint, pg_stat_get_live_tuples(oid)) END)
FROM tree JOIN pg_class ON oid = relation
GROUP BY tree.relname
ORDER BY tree.relname
