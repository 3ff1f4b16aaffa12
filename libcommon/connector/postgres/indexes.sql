-- The table's indexes, then those that its partitions or children have of their own.
-- Look-ups are subqueries and not joins, which would take longer to plan than to run.
WITH RECURSIVE tree AS (
    SELECT subject AS relation, true AS root
  UNION
    SELECT inhrelid, false FROM pg_inherits JOIN tree ON inhparent = relation
), stored AS (
    -- An inheritance parent that has never held a row is not scanned, so it needs no index.
    -- Only such a parent's size is asked, since that waits for any exclusive lock.
    SELECT relation FROM tree
    WHERE (SELECT CASE WHEN relkind = 'r' AND relhassubclass THEN pg_relation_size(oid) > 0
                       ELSE relkind <> 'p' END
           FROM pg_class WHERE oid = relation)
), judged AS (
    SELECT indexrelid, indrelid, indkey, indnkeyatts, indisprimary, indoption, relname, relispartition,
           relnamespace, indexprs::text AS expressions,
           indrelid = subject AS root,
           indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
               AND (relkind = 'I' OR (SELECT count(*) FROM tree) = 1) AS enforced,
           (SELECT attname FROM pg_attribute
            WHERE attrelid = indrelid AND attnum = indkey[0]) AS leader,
           CASE WHEN NOT (indisvalid AND indisready) THEN 'invalid'
                WHEN indpred IS NOT NULL THEN 'partial'
                WHEN indkey[0] = 0 THEN 'expression'
                ELSE coalesce(
                    (SELECT nullif(amname::text, 'btree') FROM pg_am am WHERE am.oid = relam),
                    (SELECT 'in an order of its own' FROM pg_opclass o
                     WHERE o.oid = indclass[0] AND NOT opcdefault),
                    (SELECT 'in an order of its own' FROM pg_attribute
                     WHERE attrelid = indrelid AND attnum = indkey[0] AND attcollation <> indcollation[0]))
           END AS problem
    FROM pg_index JOIN pg_class c ON c.oid = indexrelid
    WHERE indrelid = ANY (ARRAY(SELECT relation FROM tree))
), everywhere AS (
    SELECT leader FROM judged
    WHERE problem IS NULL AND indrelid = ANY (ARRAY(SELECT relation FROM stored))
    GROUP BY leader HAVING count(DISTINCT indrelid) = (SELECT count(*) FROM stored)
)
SELECT CASE WHEN relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = subject) THEN relname::text
            ELSE indexrelid::regclass::text END,
       position,
       -- An expression on a column is listed under it, to be named as unusable. Its parse tree is
       -- searched, since pg_get_indexdef() would lock the table.
       (SELECT min(attname::text) FROM pg_attribute
        WHERE attrelid = indrelid AND attnum > 0
          AND CASE WHEN indkey[position - 1] > 0 THEN attnum = indkey[position - 1]
                   ELSE strpos(expressions, ':varattno ' || attnum || ' ') > 0 END),
       coalesce(problem, CASE WHEN leader <> ALL (ARRAY(SELECT leader FROM everywhere))
                               AND EXISTS (SELECT FROM stored) THEN 'not on every partition' END),
       (root AND indisprimary)::int,
       (root AND enforced)::int,
       (indoption[0] IN (1, 2))::int -- DESC NULLS LAST, or ASC NULLS FIRST
FROM judged, generate_series(1, indnkeyatts) AS position
WHERE root OR NOT relispartition
ORDER BY NOT root, 1, position
