-- Each column with the type that it has underneath any domains.
WITH RECURSIVE layer AS (
    SELECT attnum, attname, atttypid AS type, atttypmod AS modifier, attnotnull
    FROM pg_catalog.pg_attribute
    WHERE attrelid = pg_catalog.to_regclass($2) AND attnum > 0 AND NOT attisdropped
  UNION ALL
    SELECT attnum, attname, typbasetype, greatest(modifier, typtypmod), attnotnull
    FROM layer JOIN pg_catalog.pg_type t ON t.oid = layer.type
    WHERE typtype = 'd'
)
SELECT attname,
       CASE WHEN typtype = 'e' THEN 'enum'
            WHEN typnamespace = 'pg_catalog'::regnamespace OR typname = 'citext' THEN typname
            ELSE '' END,
       CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN pg_catalog.format_type(type, NULL)
            ELSE typname END,
       modifier,
       (attnotnull AND (SELECT relkind = 'r' AND NOT relhassubclass FROM pg_catalog.pg_class
                        WHERE oid = pg_catalog.to_regclass($2))
        -- From version 18, NOT NULL may be NOT VALID, and so say nothing of older rows.
        AND NOT EXISTS (SELECT FROM pg_catalog.pg_constraint
                        WHERE conrelid = pg_catalog.to_regclass($2)
                          AND contype = 'n' AND NOT convalidated))::int
FROM layer JOIN pg_catalog.pg_type t ON t.oid = layer.type
WHERE typtype <> 'd'
ORDER BY attnum
