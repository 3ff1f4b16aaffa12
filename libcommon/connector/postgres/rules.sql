-- What binds a write to a table; see DD_SQL_RULES. A rule that only one partition has comes
-- with that partition's bounds as its filter.
WITH RECURSIVE below (relation) AS (
    SELECT $2::regclass::oid
  UNION
    SELECT inhrelid FROM below JOIN pg_inherits ON inhparent = relation
    JOIN pg_class ON oid = inhrelid AND relispartition
), family AS (
    SELECT relation, CASE WHEN relation <> $2::regclass THEN pg_get_partition_constraintdef(relation) END AS bounds
    FROM below
  UNION
    SELECT relid::oid, NULL FROM pg_partition_ancestors($2::regclass)
), heir (relation) AS (
    SELECT inhrelid FROM pg_inherits JOIN pg_class ON oid = inhrelid AND NOT relispartition
    WHERE inhparent = $2::regclass
  UNION
    SELECT inhrelid FROM heir JOIN pg_inherits ON inhparent = relation
), formula AS (
    -- A repair may not know the value of a generated column, but it knows what that is made of.
    SELECT attrelid, attnum, attname, attnotnull,
           pg_catalog.format('CAST((%s) AS %s)', pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod)) AS text
    FROM family JOIN pg_attribute ON attrelid = relation AND attgenerated <> ''
    JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
), index_part AS (
    SELECT relname, indrelid, position, indisexclusion,
           (SELECT pg_catalog.format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
            FROM pg_constraint JOIN pg_operator ON pg_operator.oid = conexclop[position]
            WHERE conindid = indexrelid) AS conflict,
           (SELECT text FROM formula WHERE attrelid = indrelid AND attnum = indkey[position - 1]) AS formula,
           nullif(concat_ws(' AND ', '(' || bounds || ')', '(' || pg_get_expr(indpred, indrelid) || ')'), '') AS filter,
           pg_get_indexdef(indexrelid, position::int, false) AS part,
           CASE WHEN NOT collisdeterministic THEN ' COLLATE ' || c.oid::regcollation ELSE '' END AS collated,
           (to_jsonb(i) ->> 'indnullsnotdistinct')::boolean AS counts_nulls,
           coalesce(collisdeterministic, true)
               AND (SELECT opcnamespace = 'pg_catalog'::regnamespace FROM pg_opclass
                    WHERE oid = indclass[position - 1]) AS exact
    FROM below JOIN family USING (relation)
    JOIN pg_index i ON indrelid = relation AND (indisunique OR indisexclusion) AND indisready
    JOIN pg_class ON pg_class.oid = indexrelid AND (relation = $2::regclass OR NOT relispartition)
    CROSS JOIN generate_series(1, indnkeyatts) AS position
    LEFT JOIN pg_collation c ON c.oid = indcollation[position - 1]
), foreign_part AS (
    SELECT conname, conrelid, confrelid, position,
           pg_catalog.quote_ident(child.attname) AS child_part, pg_catalog.quote_ident(parent.attname) AS parent_part,
           (SELECT text FROM formula WHERE attrelid = conrelid AND attnum = child.attnum) AS child_formula,
           (SELECT text FROM formula WHERE attrelid = confrelid AND attnum = parent.attnum) AS parent_formula,
           -- It is the parent's collation that says which values match.
           CASE WHEN child.attcollation = parent.attcollation THEN ''
                ELSE coalesce(' COLLATE ' || nullif(parent.attcollation, 0)::regcollation, '') END AS collated,
           condeferrable AND confupdtype = 'a' AND confdeltype = 'a' AS waits
    FROM pg_constraint CROSS JOIN generate_subscripts(conkey, 1) AS position
    JOIN pg_attribute child ON child.attrelid = conrelid AND child.attnum = conkey[position]
    JOIN pg_attribute parent ON parent.attrelid = confrelid AND parent.attnum = confkey[position]
    WHERE contype = 'f' AND conparentid = 0
      AND (conrelid IN (SELECT relation FROM family) OR confrelid IN (SELECT relation FROM family))
), filler (relation, number, sequence) AS (
    SELECT relation, refobjsubid, objid -- an identity column's
    FROM family JOIN pg_depend ON refobjid = relation
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype = 'i'
  UNION
    SELECT adrelid, adnum, refobjid -- one that a default calls
    FROM pg_attrdef JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid
    WHERE adrelid = $2::regclass AND refclassid = 'pg_class'::regclass
), rule (kind, name, owner, position, part, filter, searched, searched_part, flag) AS (
    SELECT 'unique', relname::text, indrelid, position, pg_catalog.format(shape, coalesce(formula, part) || collated),
           filter, indrelid, pg_catalog.format(shape, part || collated), exact
    FROM index_part, LATERAL (SELECT CASE WHEN counts_nulls THEN 'ARRAY[%s]' ELSE '%s' END) AS v (shape)
    WHERE NOT indisexclusion
  UNION ALL
    SELECT 'parent', conname, conrelid, position, coalesce(child_formula, child_part) || collated, bounds,
           confrelid, parent_part, waits
    FROM foreign_part JOIN family ON relation = conrelid
  UNION ALL
    SELECT 'children', conname, conrelid, position, coalesce(parent_formula, parent_part), bounds,
           conrelid, child_part || collated, waits
    FROM foreign_part JOIN family ON relation = confrelid
  UNION ALL
    SELECT 'exclusion', relname, indrelid, position, part || collated, filter, indrelid, conflict, false
    FROM index_part WHERE indisexclusion
  UNION ALL
    SELECT 'default', attname, attrelid, 1, text, NULL, NULL, NULL, true FROM formula WHERE attrelid = $2::regclass
  UNION ALL
    -- All the rows of one transaction get the same time, so the clock is read once.
    SELECT 'default', attname, attrelid, 1,
           pg_catalog.format('CAST((%s) AS %s)',
               CASE WHEN tree::text LIKE '{CONST %' THEN text
                    ELSE regexp_replace(text, '(?<!'')\m((now|transaction_timestamp)\(\)|(CURRENT_|LOCAL)TIMESTAMP(\(\d\))?)',
                                        pg_catalog.format('%L::timestamptz', now()), 'g') END,
               format_type(atttypid, atttypmod)),
           NULL, NULL, NULL, false
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum,
    coalesce(adbin, typdefaultbin) AS tree, pg_get_expr(tree, attrelid) AS text
    WHERE attrelid = $2::regclass AND attgenerated = '' AND tree IS NOT NULL
      AND NOT EXISTS (SELECT FROM regexp_matches(tree::text, 'funcid (\d+)', 'g') AS called
                      JOIN pg_proc ON pg_proc.oid = called[1]::oid AND provolatile = 'v')
  UNION ALL
    SELECT 'check', 'the formula of column ' || attname, attrelid, 1,
           pg_catalog.format('num_nulls(%s) <= %s', text, (NOT attnotnull)::int), NULL, NULL, NULL, false
    FROM formula WHERE attrelid = $2::regclass
  UNION ALL
    SELECT 'check', 'the check ' || conname, conrelid, 1, pg_get_expr(conbin, conrelid), bounds, NULL, NULL,
           NOT convalidated
    FROM below JOIN family USING (relation)
    JOIN pg_constraint ON conrelid = relation AND contype = 'c' AND (relation = $2::regclass OR coninhcount = 0)
  UNION ALL
    -- A value that an enum or a domain does not take is an error.
    SELECT 'check', 'the type of column ' || attname, attrelid, 1,
           pg_catalog.format('num_nulls(CAST(%I AS %s)) >= 0', attname, atttypid::regtype), NULL, NULL, NULL, false
    FROM pg_attribute JOIN pg_type ON oid = atttypid AND typtype IN ('e', 'd')
    WHERE attrelid = $2::regclass AND attnum > 0 AND NOT attisdropped
  UNION ALL
    SELECT 'check', 'the bounds of the partitions', $2::regclass, 1,
           string_agg('(' || coalesce(bounds, 'true') || ')', ' OR '), NULL, NULL, NULL, false
    FROM below JOIN pg_class ON oid = relation AND relkind <> 'p', pg_get_partition_constraintdef(relation) AS bounds
    HAVING bool_or(relispartition) AND NOT bool_or(coalesce(bounds, '') LIKE '%satisfies_hash_partition%')
  UNION ALL
    SELECT 'heir', relname, oid, 1, (SELECT nspname FROM pg_namespace WHERE oid = relnamespace),
           pg_catalog.format('tableoid = %L::regclass', $2::text), NULL, NULL, false
    FROM heir JOIN pg_class ON oid = relation
  UNION ALL
    SELECT 'counter', attname, seqrelid, 1, NULL, NULL, NULL,
           CASE WHEN has_sequence_privilege(seqrelid, 'SELECT, USAGE') THEN pg_sequence_last_value(seqrelid)::text END,
           seqincrement < 0
    FROM filler JOIN pg_sequence ON seqrelid = sequence JOIN pg_attribute ON attrelid = relation AND attnum = number
  UNION ALL
    -- An update that moves a row to another partition fires that one's other triggers too.
    SELECT 'trigger', tgname, tgrelid, 1,
           CASE WHEN (SELECT count(*) FROM below) > 1 THEN 'dui'
                ELSE repeat('d', tgtype & 8) || repeat('u', tgtype & 16) || repeat('i', tgtype & 4) END,
           NULL, NULL, NULL, false
    FROM below JOIN pg_trigger ON tgrelid = relation
    WHERE (NOT tgisinternal OR tgconstraint = 0) AND tgenabled <> 'D'
  UNION ALL
    SELECT 'trigger', rulename, ev_class, 1, 'dui', NULL, NULL, NULL, false
    FROM below JOIN pg_rewrite ON ev_class = relation AND ev_enabled <> 'D'
  UNION ALL
    SELECT 'barred', 'a partition is a foreign table, and a write to that cannot be undone with the rest',
           oid, 1, 'dui', NULL, NULL, NULL, false
    FROM below JOIN pg_class ON oid = relation AND relkind = 'f'
)
-- Names are qualified, since whoever runs the script may have another search_path.
SELECT kind, name, (pg_identify_object('pg_class'::regclass, owner, 0)).identity, part, filter,
       (SELECT CASE WHEN relkind = 'r' AND relhassubclass THEN 'ONLY ' ELSE '' END
               || (pg_identify_object('pg_class'::regclass, oid, 0)).identity
        FROM pg_class WHERE oid = searched),
       searched_part, flag::int
FROM rule
ORDER BY kind, name, owner, position
