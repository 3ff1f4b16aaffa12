-- The least value of each partition is read from the text of its bound. Nothing here takes a lock.
WITH RECURSIVE tree (top, relation) AS (
    SELECT inhrelid, inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = pg_catalog.to_regclass($1)
  UNION ALL
    SELECT top, inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = relation
), part AS (
    SELECT attname, atttypid::pg_catalog.regtype::text AS type, tables,
           substring(pg_catalog.pg_get_expr(relpartbound, 0) FROM '[(]''?([^'',)]*)') AS bound
    FROM (SELECT top, count(*) FILTER (WHERE relkind <> 'p') AS tables
          FROM tree JOIN pg_catalog.pg_class ON oid = relation GROUP BY top) AS leaves
    JOIN pg_catalog.pg_class ON oid = top
    JOIN pg_catalog.pg_partitioned_table ON partrelid = pg_catalog.to_regclass($1) AND partstrat <> 'h'
    JOIN pg_catalog.pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
), placed AS (
    SELECT attname, tables,
           CASE WHEN type IN ('smallint', 'integer', 'bigint') AND bound ~ '^-?[0-9]+\Z'
                THEN bound::bigint
                WHEN (type = 'date' OR type LIKE 'timestamp%') AND bound ~ '^(19[7-9]|2[01][0-9])[0-9]-[^B]*\Z'
                THEN extract(epoch FROM bound::timestamptz)::bigint END AS position
    FROM part
)
SELECT attname, position, tables FROM placed WHERE position IS NOT NULL ORDER BY position
