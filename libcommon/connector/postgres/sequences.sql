-- A query for the next value of each readable sequence that fills a column of the table `subject`. Only
-- the sequence itself knows whether its last value has been handed out.
WITH filler AS (
    SELECT refobjsubid AS number, objid AS sequence -- an identity column's
    FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass
      AND refobjid = subject AND deptype = 'i'
  UNION
    SELECT adnum, refobjid -- one that a default calls
    FROM pg_attrdef JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid
    WHERE adrelid = subject AND refclassid = 'pg_class'::regclass
)
SELECT string_agg(format('SELECT %L, last_value::numeric + is_called::int * %s, %L FROM %s',
                         attname, seqincrement, seqrelid::regclass, seqrelid::regclass), ' UNION ALL ')
       FILTER (WHERE has_sequence_privilege(seqrelid, 'SELECT') AND has_schema_privilege(
                   (SELECT relnamespace FROM pg_class WHERE oid = seqrelid), 'USAGE'))
FROM filler
JOIN pg_sequence ON seqrelid = sequence AND seqincrement > 0
JOIN pg_attribute ON attrelid = subject AND attnum = number
