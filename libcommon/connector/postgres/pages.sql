-- From version 14, a range of ctid is read without the rest of a heap. A row that a snapshot sees
-- keeps its ctid until the table is rewritten (VACUUM FULL, CLUSTER, TRUNCATE, some ALTERs), and
-- that gives it a new file. pg_class shows the snapshot's files, pg_relation_filenode() today's.
-- Sizes only steer the cutting, so a partition that is locked exclusively is not waited for.
WITH RECURSIVE tree AS (
    SELECT subject AS relation
  UNION
    SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = relation
), locked AS (
    SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock'
)
SELECT max(CASE WHEN oid = ANY (ARRAY(TABLE locked)) THEN relpages
                ELSE pg_relation_size(oid) / current_setting('block_size')::int END),
       md5(string_agg(oid || ' ' || relfilenode, ' ' ORDER BY oid))
FROM tree JOIN pg_class ON oid = relation
WHERE relkind <> 'p'
HAVING current_setting('server_version_num')::int >= 140000
   AND bool_and(relkind IN ('r', 'm') AND relam = (SELECT oid FROM pg_am WHERE amname = 'heap'))
   AND bool_and(relfilenode IS NOT DISTINCT FROM pg_relation_filenode(oid))
   AND NOT (count(*) > 1 AND NOT bool_or(relispartition) -- TimescaleDB's compressed chunks refuse ctid
            AND EXISTS (SELECT FROM pg_extension WHERE extname = 'timescaledb'))
   AND has_table_privilege(subject, 'SELECT') -- a grant of columns does not cover ctid
   AND current_setting('enable_tidscan')::bool
