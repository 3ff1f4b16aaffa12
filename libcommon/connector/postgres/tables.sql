-- The relations of the schema `subject`, in rows like those of size.sql,
-- from statistics alone, so that none is locked. A partition
-- counts towards its root, and stands by itself only where its parent is in another schema.
WITH RECURSIVE listed AS (
    SELECT c.oid, relname, relkind, relispopulated
    FROM pg_class c
    WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = subject)
      AND relkind IN ('r', 'p', 'v', 'm', 'f')
      AND NOT (relispartition AND EXISTS (
          SELECT FROM pg_inherits JOIN pg_class parent ON parent.oid = inhparent
          WHERE inhrelid = c.oid AND parent.relnamespace = c.relnamespace))
), tree AS (
    SELECT relname, relkind AS kind, relispopulated AS populated, oid AS relation FROM listed
  UNION
    SELECT relname, kind, populated, inhrelid FROM pg_inherits JOIN tree ON inhparent = relation
)
SELECT subject, tree.relname, kind, (NOT populated)::int,
       sum(CASE WHEN relkind = 'p' THEN 0
                ELSE greatest(reltuples::bigint, pg_stat_get_live_tuples(oid)) END),
       0, NULL, count(*)
FROM tree JOIN pg_class ON oid = relation
GROUP BY tree.relname, kind, populated
ORDER BY tree.relname
