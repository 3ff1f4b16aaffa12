-- The table's indexes, then those that its partitions or children have of their own.
WITH RECURSIVE tree AS (
    SELECT pg_catalog.to_regclass($2)::oid AS relation, true AS root
  UNION
    SELECT inhrelid, false FROM pg_catalog.pg_inherits JOIN tree ON inhparent = relation
), stored AS (
    -- An inheritance parent that has never held a row is not scanned, so it needs no index.
    SELECT relation FROM tree JOIN pg_catalog.pg_class ON oid = relation
    WHERE relkind <> 'p'
      AND NOT (relkind = 'r' AND relhassubclass AND pg_catalog.pg_relation_size(oid) = 0)
), judged AS (
    SELECT i.*, root, c.relname, c.relispartition, c.relkind, leader.attname AS leader,
           CASE WHEN NOT (indisvalid AND indisready) THEN 'invalid'
                WHEN indpred IS NOT NULL THEN 'partial'
                WHEN indkey[0] = 0 THEN 'expression'
                WHEN amname <> 'btree' THEN amname::text
                WHEN NOT opcdefault OR indcollation[0] <> leader.attcollation
                    THEN 'in an order of its own'
           END AS problem
    FROM tree
    JOIN pg_catalog.pg_index i ON indrelid = relation
    JOIN pg_catalog.pg_class c ON c.oid = indexrelid
    JOIN pg_catalog.pg_am am ON am.oid = c.relam
    JOIN pg_catalog.pg_opclass o ON o.oid = indclass[0]
    LEFT JOIN pg_catalog.pg_attribute leader ON attrelid = indrelid AND attnum = indkey[0]
), served AS (
    SELECT leader, count(DISTINCT indrelid) AS tables
    FROM judged JOIN stored ON relation = indrelid
    WHERE problem IS NULL
    GROUP BY leader
)
SELECT CASE WHEN root THEN relname::text ELSE indexrelid::regclass::text END,
       position,
       -- An expression on one column is listed under it, to be named as unusable.
       coalesce(a.attname::text, CASE WHEN position = 1 THEN
           (SELECT min(attname::text) FROM pg_catalog.pg_attribute
            WHERE attrelid = indrelid AND attnum > 0
              AND strpos(pg_catalog.pg_get_indexdef(indexrelid, 1, true), attname::text) > 0) END),
       coalesce(problem, CASE WHEN coalesce(served.tables, 0) < (SELECT count(*) FROM stored)
                              THEN 'not on every partition' END),
       (root AND indisprimary)::int,
       (root AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
            AND (relkind = 'I' OR (SELECT count(*) FROM tree) = 1))::int,
       -- Without statistics, numbers and times are taken to grow as rows are added.
       coalesce((SELECT abs(correlation) > 0.8 FROM pg_catalog.pg_stats
                 WHERE (schemaname, tablename, attname) =
                       (SELECT nspname, t.relname, leader FROM pg_catalog.pg_class t
                        JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
                        WHERE t.oid = indrelid)
                 LIMIT 1),
                (SELECT typcategory IN ('N', 'D') FROM pg_catalog.pg_type
                 WHERE oid = a.atttypid))::int
FROM judged
LEFT JOIN served USING (leader)
CROSS JOIN generate_series(1, indnkeyatts) AS position
LEFT JOIN pg_catalog.pg_attribute a ON attrelid = indrelid AND attnum = indkey[position - 1]
WHERE root OR NOT relispartition
ORDER BY NOT root, 1, position
