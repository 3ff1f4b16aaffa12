-- Statistics scaled to today's pages, as the planner does; without any, a dense 250 rows a page.
-- pg_relation_size() locks one partition at a time, for a moment. A partition that somebody has
-- locked exclusively would make it wait, so that one is taken to be as its statistics say.
-- So is a locked table that is only read ahead.
WITH RECURSIVE tree AS (
    SELECT subject AS relation
  UNION
    SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = relation
), locked AS (
    SELECT relation FROM pg_locks
    WHERE mode = 'AccessExclusiveLock'
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
), part AS MATERIALIZED (
    SELECT relkind IN ('r', 'm') AS stored, reltuples::float8 AS tuples, relpages,
           (SELECT relpages FROM pg_class toast WHERE toast.oid = pg_class.reltoastrelid) AS toast_pages,
           CASE WHEN (oid <> subject OR place > 1) AND oid = ANY (ARRAY(TABLE locked)) THEN relpages
                ELSE pg_relation_size(oid) / current_setting('block_size')::int END AS pages
    FROM tree JOIN pg_class ON oid = relation
    WHERE relkind <> 'p'
)
SELECT (SELECT nspname FROM pg_namespace WHERE oid = (SELECT relnamespace FROM pg_class WHERE oid = subject)),
       (SELECT relname FROM pg_class WHERE oid = subject),
       (SELECT relkind FROM pg_class WHERE oid = subject),
       (SELECT (NOT relispopulated)::int FROM pg_class WHERE oid = subject),
       CASE WHEN bool_or(NOT stored AND tuples <= 0) THEN NULL
            ELSE coalesce(sum(CASE WHEN NOT stored THEN tuples
                                   WHEN tuples > 0 AND relpages > 0 THEN tuples / relpages * pages
                                   WHEN tuples = 0 AND relpages = pages THEN 0
                                   ELSE pages * 250 END), 0)::bigint END,
       bool_or(pages > 0 AND NOT (relpages > 0 AND (tuples > 0 OR tuples = 0 AND relpages = pages)))::int,
       (sum(pages::bigint + coalesce(toast_pages, 0)) * current_setting('block_size')::int)::bigint,
       count(*)
FROM part
