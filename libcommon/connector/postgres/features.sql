-- The features of the schema `subject`, or of its table $1 alone, each as JSON in the terms of struct
-- dd_feature. What a partition has of its own goes with its root, and a domain's rules go with each
-- column of that type. What an extension made is left to the extension.
WITH RECURSIVE home AS (
    SELECT oid FROM pg_namespace WHERE nspname = subject
), made_by_others AS (
    SELECT objid FROM pg_depend
    WHERE deptype = 'e' OR (deptype = 'i' AND classid = 'pg_proc'::regclass)
), own AS (
    SELECT oid, relname, relkind, relispartition FROM pg_class
    WHERE relnamespace = (TABLE home) AND relkind IN ('r', 'p', 'm')
      AND ($1::name IS NULL OR relname = $1::name)
      AND NOT (relispartition AND $1::name IS NULL AND EXISTS (
          SELECT FROM pg_inherits JOIN pg_class parent ON parent.oid = inhparent
          WHERE inhrelid = pg_class.oid AND parent.relnamespace = (TABLE home)))
), relation (oid, "table", partition) AS (
    SELECT oid, relname, NULL::name FROM own
  UNION ALL
    SELECT inhrelid, "table", (SELECT relname FROM pg_class WHERE pg_class.oid = inhrelid)
    FROM relation JOIN pg_inherits ON inhparent = relation.oid
    WHERE (SELECT relispartition FROM pg_class WHERE pg_class.oid = inhrelid)
), attribute AS (
    SELECT attrelid, attnum, relname AS "table", quote_ident(attname) AS parts,
           atttypid, attnotnull, attgenerated, attidentity, atthasdef
    FROM own JOIN pg_attribute ON attrelid = own.oid
    WHERE attnum > 0 AND NOT attisdropped
), layer AS (
    SELECT attrelid, attnum, "table", parts, atttypid AS type FROM attribute WHERE atttypid >= 16384
  UNION ALL
    SELECT attrelid, attnum, "table", parts, CASE WHEN typtype = 'd' THEN typbasetype ELSE typelem END
    FROM layer JOIN pg_type ON pg_type.oid = type
    WHERE typtype = 'd' OR (SELECT typtype = 'e' FROM pg_type e WHERE e.oid = pg_type.typelem)
), filled AS (
    SELECT attribute.*, d.oid AS default_oid,
           coalesce(pg_get_expr(adbin, adrelid, true),
                    (SELECT pg_get_expr(typdefaultbin, 0, true) FROM pg_type WHERE oid = atttypid)) AS text
    FROM attribute LEFT JOIN pg_attrdef d ON adrelid = attrelid AND adnum = attnum
    WHERE atthasdef OR attidentity <> '' OR atttypid >= 16384
), counted AS (
    SELECT filled.*,
           CASE WHEN attidentity <> '' THEN
                    (SELECT objid FROM pg_depend
                     WHERE refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum
                       AND classid = 'pg_class'::regclass AND deptype = 'i' LIMIT 1)
                WHEN text ~ '^nextval\(''.*''::regclass\)$' THEN
                    (SELECT refobjid FROM pg_depend
                     WHERE classid = 'pg_attrdef'::regclass AND objid = default_oid
                       AND refclassid = 'pg_class'::regclass AND refobjid <> attrelid LIMIT 1)
           END AS sequence
    FROM filled
), counter AS (
    SELECT 'counter' AS kind, "table", parts, sequence, atttypid FROM counted WHERE sequence IS NOT NULL
  UNION ALL
    SELECT 'sequence', NULL, NULL, oid, NULL FROM pg_class
    WHERE relkind = 'S' AND relnamespace = (TABLE home) AND $1::name IS NULL
      AND oid NOT IN (TABLE made_by_others)
), constrained AS (
    SELECT c.*, "table", partition,
           (SELECT string_agg(quote_ident(attname), ', ' ORDER BY position)
            FROM unnest(conkey) WITH ORDINALITY AS k (number, position)
            JOIN pg_attribute ON attrelid = conrelid AND attnum = number) AS parts
    FROM relation JOIN pg_constraint c ON conrelid = relation.oid
    WHERE contype IN ('f', 'c', 'x', 'n')
      AND (partition IS NULL OR (conislocal AND conparentid = 0))
      AND NOT EXISTS (SELECT FROM pg_constraint whole WHERE whole.oid = c.conparentid AND whole.conrelid = c.conrelid)
), disabled AS (
    -- What is off in one partition is off for the table.
    SELECT "table", tgname, (SELECT conname FROM pg_constraint WHERE oid = tgconstraint)
    FROM relation JOIN pg_trigger ON tgrelid = relation.oid WHERE tgenabled IN ('D', 'R')
), action (code, words) AS (
    VALUES ('a', 'NO ACTION'), ('r', 'NO ACTION'), ('c', 'CASCADE'), ('n', 'SET NULL'), ('d', 'SET DEFAULT')
)
SELECT json_build_object(
    'kind', CASE WHEN indisprimary THEN 'primary_key' WHEN indisunique THEN 'unique_key' ELSE 'index' END,
    'table', "table", 'partition', partition, 'name', relname,
    'parts', (SELECT string_agg(pg_get_indexdef(indexrelid, k, true), ', ' ORDER BY k)
              FROM generate_series(1, indnkeyatts) AS k),
    'included', (SELECT string_agg(pg_get_indexdef(indexrelid, k, true), ', ' ORDER BY k)
                 FROM generate_series(indnkeyatts + 1, indnatts) AS k),
    'text', pg_get_expr(indpred, indrelid, true),
    'method', (SELECT nullif(amname::text, 'btree') FROM pg_am WHERE oid = relam),
    'options', nullif(concat_ws(', ',
        (SELECT string_agg(concat('part ', k + 1, ' ' || opcname,
                                  CASE WHEN indoption[k] & 1 = 1 THEN ' DESC' END), ', ' ORDER BY k)
         FROM generate_series(0, indnkeyatts - 1) AS k
         LEFT JOIN pg_opclass ON pg_opclass.oid = indclass[k] AND NOT opcdefault
         WHERE opcname IS NOT NULL OR indoption[k] & 1 = 1),
        CASE WHEN to_json(i)->>'indnullsnotdistinct' = 'true' THEN 'NULLS NOT DISTINCT' END,
        CASE WHEN NOT indimmediate THEN 'DEFERRABLE' END), ''),
    'idle', NOT indisvalid)
FROM relation JOIN pg_index i ON indrelid = relation.oid JOIN pg_class c ON c.oid = indexrelid
WHERE NOT indisexclusion AND (partition IS NULL OR NOT relispartition)
UNION ALL
SELECT json_build_object(
    'kind', 'foreign_key', 'table', "table", 'partition', partition, 'name', conname, 'parts', parts,
    'parent_schema', (SELECT nspname FROM pg_namespace WHERE oid = relnamespace AND oid <> (TABLE home)),
    'parent', relname,
    'parent_parts', (SELECT string_agg(quote_ident(attname), ', ' ORDER BY position)
                     FROM unnest(confkey) WITH ORDINALITY AS k (number, position)
                     JOIN pg_attribute ON attrelid = confrelid AND attnum = number),
    'on_update', (SELECT words FROM action WHERE code = confupdtype::text),
    'on_delete', (SELECT words FROM action WHERE code = confdeltype::text),
    'options', nullif(concat_ws(', ', CASE WHEN confmatchtype = 'f' THEN 'MATCH FULL' END,
        CASE WHEN condeferred THEN 'INITIALLY DEFERRED' WHEN condeferrable THEN 'DEFERRABLE' END), ''),
    'idle', NOT convalidated
            OR EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = c.oid AND tgenabled IN ('D', 'R'))
            OR ("table", conname) IN (SELECT "table", conname FROM disabled WHERE conname IS NOT NULL))
FROM constrained c JOIN pg_class parent ON parent.oid = confrelid
WHERE contype = 'f'
UNION ALL
SELECT json_build_object(
    'kind', CASE contype WHEN 'c' THEN 'check' ELSE 'exclusion' END,
    'table', "table", 'partition', partition, 'name', conname,
    'text', CASE contype WHEN 'c' THEN pg_get_expr(conbin, conrelid, true)
                         ELSE pg_get_constraintdef(oid, true) END,
    'idle', NOT convalidated)
FROM constrained WHERE contype IN ('c', 'x')
UNION ALL
SELECT json_build_object(
    'kind', 'check', 'table', "table", 'name', conname, 'idle', NOT convalidated,
    'text', regexp_replace(pg_get_expr(conbin, 0, true), '\mVALUE\M', replace(parts, '\', '\\'), 'g'))
FROM layer JOIN pg_constraint ON contypid = type WHERE contype = 'c'
UNION ALL
SELECT json_build_object(
    'kind', 'not_null', 'table', "table", 'parts', parts,
    'idle', (attrelid, attnum) IN (SELECT conrelid, conkey[1] FROM constrained WHERE contype = 'n' AND NOT convalidated))
FROM attribute
WHERE attnotnull
   OR (attrelid, attnum) IN (SELECT attrelid, attnum FROM layer JOIN pg_type ON oid = type WHERE typnotnull)
UNION ALL
SELECT json_build_object('kind', 'durability', 'table', "table")
FROM relation JOIN pg_class USING (oid) GROUP BY "table" HAVING bool_and(relpersistence = 'p')
UNION ALL
SELECT json_build_object(
    'kind', 'labels', 'table', "table", 'parts', parts,
    'text', string_agg('''' || replace(enumlabel, '''', '''''') || '''', ', ' ORDER BY enumsortorder))
FROM layer JOIN pg_enum ON enumtypid = type GROUP BY "table", parts
UNION ALL
-- A sequence in a larger expression is named without its schema, as a function is.
SELECT json_build_object(
    'kind', CASE WHEN attgenerated <> '' THEN 'generated' ELSE 'default' END, 'table', "table", 'parts', parts,
    'text', regexp_replace(text, '\(''[^'']*\.([^''.]*''::regclass)', '(''\1', 'g'))
FROM counted WHERE sequence IS NULL AND text IS NOT NULL
UNION ALL
-- Only the sequence itself knows whether its last value has been handed out.
SELECT json_build_object(
    'kind', kind, 'table', "table", 'parts', parts, 'name', relname, 'sql', named, 'descending', seqincrement < 0,
    'options', 'INCREMENT ' || nullif(seqincrement, 1),
    'text', CASE WHEN reach < CASE atttypid WHEN 'int2'::regtype THEN 32767 WHEN 'int4'::regtype THEN 2147483647
                                            ELSE 9223372036854775807 END THEN reach::text END,
    'next', CASE WHEN readable AND NOT (relpersistence = 'u' AND pg_is_in_recovery())
                 THEN format('(SELECT last_value::numeric + is_called::int * %s FROM %s)', seqincrement, named) END,
    'lacks', CASE WHEN NOT readable THEN format('SELECT ON ALL SEQUENCES IN SCHEMA %I', nspname) END)
FROM counter JOIN pg_sequence ON seqrelid = sequence JOIN pg_class c ON c.oid = sequence
JOIN pg_namespace n ON n.oid = relnamespace,
LATERAL (SELECT format('%I.%I', nspname, relname) AS named,
                CASE WHEN seqincrement > 0 THEN seqmax ELSE -seqmin::numeric END AS reach,
                has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE') AS readable) AS facts
UNION ALL
SELECT json_build_object('kind', 'trigger', 'table', "table", 'partition', partition, 'name', tgname,
                         'idle', ("table", tgname) IN (SELECT "table", tgname FROM disabled))
FROM relation JOIN pg_trigger t ON tgrelid = relation.oid
WHERE NOT tgisinternal AND (partition IS NULL OR coalesce(to_json(t)->>'tgparentid', '0') = '0')
UNION ALL
SELECT json_build_object('kind', kind, 'name', name, 'text', text)
FROM (
    SELECT 'view' AS kind, relname::text AS name, NULL AS text, oid FROM pg_class
    WHERE relnamespace = (TABLE home) AND relkind = 'v'
  UNION ALL
    SELECT 'trigger', relname || '.' || tgname, NULL, c.oid FROM pg_class c JOIN pg_trigger ON tgrelid = c.oid
    WHERE relnamespace = (TABLE home) AND relkind = 'v'
  UNION ALL
    SELECT 'routine', proname, regexp_replace(oidvectortypes(proargtypes), '("[^"]*"|\w+)\.', '', 'g'), oid
    FROM pg_proc WHERE pronamespace = (TABLE home)
) AS named
WHERE $1::name IS NULL AND oid NOT IN (TABLE made_by_others)
UNION ALL
SELECT json_build_object('kind', 'extension', 'name', extname, 'incidental', extnamespace IS DISTINCT FROM (TABLE home))
FROM pg_extension WHERE $1::name IS NULL
