-- Statistics scaled to today's pages, as the planner does; without any, a dense 250 rows a page.
WITH RECURSIVE tree AS (
    SELECT pg_catalog.to_regclass($2)::oid AS relation
  UNION
    SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = relation
), part AS (
    SELECT relkind IN ('r', 'm') AS stored, reltuples::float8 AS tuples, relpages,
           pg_catalog.pg_relation_size(oid) / current_setting('block_size')::int AS pages
    FROM tree JOIN pg_catalog.pg_class ON oid = relation
    WHERE relkind <> 'p'
)
SELECT CASE WHEN bool_or(NOT stored AND tuples <= 0) THEN NULL
            ELSE coalesce(sum(CASE WHEN NOT stored THEN tuples
                                   WHEN tuples > 0 AND relpages > 0 THEN tuples / relpages * pages
                                   WHEN tuples = 0 AND relpages = pages THEN 0
                                   ELSE pages * 250 END), 0)::bigint END,
       bool_or(pages > 0 AND NOT (relpages > 0 AND (tuples > 0 OR tuples = 0 AND relpages = pages)))::int
FROM part
