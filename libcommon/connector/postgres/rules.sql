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
), unique_part AS (
    SELECT relname, indrelid, position,
           nullif(concat_ws(' AND ', '(' || bounds || ')', '(' || pg_get_expr(indpred, indrelid) || ')'), '') AS filter,
           pg_get_indexdef(indexrelid, position::int, false)
               || CASE WHEN NOT collisdeterministic THEN ' COLLATE ' || c.oid::regcollation ELSE '' END AS part,
           (to_jsonb(i) ->> 'indnullsnotdistinct')::boolean AS counts_nulls,
           coalesce(collisdeterministic, true)
               AND (SELECT opcnamespace = 'pg_catalog'::regnamespace FROM pg_opclass
                    WHERE oid = indclass[position - 1]) AS exact
    FROM below JOIN family USING (relation)
    JOIN pg_index i ON indrelid = relation AND indisunique AND indisready
    JOIN pg_class ON pg_class.oid = indexrelid AND (relation = $2::regclass OR NOT relispartition)
    CROSS JOIN generate_series(1, indnkeyatts) AS position
    LEFT JOIN pg_collation c ON c.oid = indcollation[position - 1]
), foreign_part AS (
    SELECT conname, conrelid, confrelid, position,
           -- It is the parent's collation that says which values match.
           pg_catalog.quote_ident(child.attname) || CASE WHEN child.attcollation = parent.attcollation THEN ''
               ELSE coalesce(' COLLATE ' || nullif(parent.attcollation, 0)::regcollation, '') END AS child_part,
           pg_catalog.quote_ident(parent.attname) AS parent_part,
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
    SELECT 'unique', relname::text, indrelid, position, value, filter, indrelid, value, exact
    FROM unique_part, LATERAL (SELECT CASE WHEN counts_nulls THEN 'ARRAY[' || part || ']' ELSE part END) AS v (value)
  UNION ALL
    SELECT 'parent', conname, conrelid, position, child_part, bounds, confrelid, parent_part, waits
    FROM foreign_part JOIN family ON relation = conrelid
  UNION ALL
    SELECT 'children', conname, conrelid, position, parent_part, bounds, conrelid, child_part, waits
    FROM foreign_part JOIN family ON relation = confrelid
  UNION ALL
    SELECT 'check', 'the check ' || conname, conrelid, 1, pg_get_expr(conbin, conrelid), bounds, NULL, NULL, false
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
