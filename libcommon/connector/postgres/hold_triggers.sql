-- Hold off the triggers and rules of these tables until the end.
WITH written (relation) AS (
  SELECT DISTINCT relation FROM ($1) AS listed,
    LATERAL (SELECT quoted::regclass UNION SELECT relid FROM pg_partition_tree(quoted::regclass)) AS tree (relation)
), fired (relation, kind, name, mode) AS (
  SELECT relation, 'TRIGGER', tgname, tgenabled FROM written JOIN pg_trigger ON tgrelid = relation
  WHERE NOT tgisinternal OR tgconstraint = 0
  UNION SELECT relation, 'RULE', rulename, ev_enabled FROM written JOIN pg_rewrite ON ev_class = relation
)
SELECT coalesce(string_agg(format('ALTER TABLE ONLY %s DISABLE %s %I;', relation, kind, name), ''), '') AS dd_hold,
  :'dd_restore' || coalesce(string_agg(format('ALTER TABLE ONLY %s ENABLE %s %s %I;', relation,
    CASE mode WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, kind, name), ''), '') AS dd_restore
FROM fired WHERE mode <> 'D' \gset
:dd_hold
