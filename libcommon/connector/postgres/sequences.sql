-- A query for the next value of each readable sequence that fills a column of the table $1. Only
-- the sequence itself knows whether its last value has been handed out.
WITH filler AS (
    SELECT refobjsubid AS number, objid AS sequence -- an identity column's
    FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass
      AND refobjid = $1::oid AND deptype = 'i'
  UNION
    SELECT adnum, refobjid -- one that a default calls
    FROM pg_attrdef JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid
    WHERE adrelid = $1 AND refclassid = 'pg_class'::regclass
)
SELECT string_agg(format('SELECT %L, last_value::numeric + is_called::int * %s FROM %s',
                         attname, seqincrement, seqrelid::regclass), ' UNION ALL ')
       FILTER (WHERE has_sequence_privilege(seqrelid, 'SELECT') AND has_schema_privilege(
                   (SELECT relnamespace FROM pg_class WHERE oid = seqrelid), 'USAGE'))
FROM filler
JOIN pg_sequence ON seqrelid = sequence AND seqincrement > 0
JOIN pg_attribute ON attrelid = $1 AND attnum = number
