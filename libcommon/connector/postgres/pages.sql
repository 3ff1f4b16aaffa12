-- From version 14, a range of ctid is read without the rest of a heap. Every rewrite (VACUUM FULL,
-- CLUSTER, TRUNCATE, some ALTERs) gives a table a new file, and only then do rows change their ctid.
-- Sizes only steer the cutting, so a partition that is locked exclusively is not waited for.
WITH RECURSIVE tree AS (
    SELECT $1::oid AS relation
  UNION
    SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = relation
), locked AS (
    SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock'
)
SELECT max(CASE WHEN oid = ANY (ARRAY(TABLE locked)) THEN relpages
                ELSE pg_relation_size(oid) / current_setting('block_size')::int END),
       encode(sha256(string_agg(oidsend(oid) || oidsend(relfilenode), '' ORDER BY oid)), 'hex')
FROM tree JOIN pg_class ON oid = relation
WHERE relkind <> 'p'
HAVING current_setting('server_version_num')::int >= 140000
   AND bool_and(relkind IN ('r', 'm') AND relam = (SELECT oid FROM pg_am WHERE amname = 'heap'))
   AND has_table_privilege($1, 'SELECT') -- a grant of columns does not cover ctid
   AND current_setting('enable_tidscan')::bool
