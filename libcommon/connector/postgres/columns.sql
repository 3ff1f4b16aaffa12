-- The columns of the table `subject`, or those listed in the JSON $1. Each is followed through any domains
-- to its real type, and on to its element or its fields. Each of those has a path in `named`.
WITH RECURSIVE attribute AS (
    SELECT attnum, attname, atttypid, atttypmod, attnotnull,
           attgenerated <> '' AS generated, attidentity = 'a' AS identity,
           NOT atthasdef AND attidentity = '' AS no_default
    FROM pg_attribute
    WHERE attrelid = subject AND attnum > 0 AND NOT attisdropped
  UNION ALL
    SELECT number, name, type, modifier, false, false, false, true
    FROM json_to_recordset($1::json) AS listed (number int2, name name, type oid, modifier int)
), layer AS (
    SELECT attnum, '{}'::int2[] AS path, attname AS name, atttypid AS type, atttypmod AS modifier
    FROM attribute
  UNION ALL
    SELECT layer.attnum, next.*
    FROM layer, LATERAL (SELECT * FROM pg_type WHERE oid = layer.type OFFSET 0) AS t, LATERAL (
        SELECT path, name, typbasetype, greatest(modifier, typtypmod) WHERE typtype = 'd'
      UNION ALL
        SELECT path || 0::int2, '', typelem, modifier
        WHERE typtype <> 'd' AND typinput = 'array_in'::regproc
      UNION ALL
        SELECT path || attnum, attname, atttypid, atttypmod FROM pg_attribute
        WHERE typtype = 'c' AND attrelid = typrelid AND attnum > 0 AND NOT attisdropped) AS next
), named AS (
    SELECT attnum, path, name, modifier,
           CASE WHEN typtype = 'e' THEN 'enum'
                WHEN typtype = 'c' THEN 'composite'
                WHEN typtype IN ('r', 'm') THEN 'range'
                WHEN typinput = 'array_in'::regproc THEN 'array'
                WHEN typnamespace = 'pg_catalog'::regnamespace THEN typname
                WHEN typtype = 'b' AND typname IN ('citext', 'hstore', 'geometry', 'geography') THEN typname
                ELSE '' END AS type,
           CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN format_type(type, NULL)
                ELSE typname END AS type_name
    FROM layer, LATERAL (SELECT * FROM pg_type WHERE oid = layer.type OFFSET 0) AS t
    WHERE typtype <> 'd'
)
SELECT attname, own.type, own.type_name, own.modifier,
       (attnotnull AND (SELECT relkind = 'r' AND NOT relhassubclass FROM pg_class WHERE oid = subject)
        -- From version 18, NOT NULL may be NOT VALID, and so say nothing of older rows.
        AND NOT EXISTS (SELECT FROM pg_constraint
                        WHERE conrelid = subject AND contype = 'n' AND NOT convalidated))::int,
       format_type(atttypid, atttypmod), generated::int, identity::int,
       CASE WHEN own.type IN ('array', 'composite')
            THEN (SELECT json_agg(json_build_object('depth', cardinality(path), 'name', name, 'type', type,
                                                    'modifier', modifier) ORDER BY path)
                  FROM named WHERE path <> '{}' AND attnum = own.attnum) END,
       getdatabaseencoding(), no_default::int, attnotnull::int
FROM named AS own JOIN attribute USING (attnum)
WHERE path = '{}'
ORDER BY attnum
