-- Stop if a trigger would fire, or if there is a foreign key that ddprobe did not see.
SELECT EXISTS (SELECT FROM ($1) AS listed,
    LATERAL (SELECT quoted::regclass || ARRAY(SELECT relid FROM pg_partition_tree(quoted::regclass))) AS tree (relations),
    LATERAL (SELECT (events ~ 'i')::int * 4 + (events ~ 'd')::int * 8 + (events ~ 'u')::int * 16) AS fired (types)
  WHERE EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY (relations) AND tgenabled <> 'D'
      AND (NOT tgisinternal OR tgconstraint = 0) AND (tgtype & types > 0 OR cardinality(relations) > 2))
    OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = ANY (relations) AND ev_enabled <> 'D')
    OR known < (SELECT count(*) FROM pg_constraint WHERE confrelid = ANY (relations) AND conparentid = 0)) AS dd_stop \gset
\if :dd_stop
DO 'BEGIN RAISE ''nothing was repaired: there is a new trigger or foreign key; write the script again''; END';
\endif
