-- Hold off these foreign keys for the rows that need each other: by session_replication_role
-- where this role may set it, and otherwise by dropping them until the end.
LOCK TABLE $2 IN SHARE ROW EXCLUSIVE MODE;
SELECT current_setting('session_replication_role') AS dd_role \gset
DO 'BEGIN SET LOCAL session_replication_role = replica; EXCEPTION WHEN insufficient_privilege THEN END';
SELECT current_setting('session_replication_role') = 'replica' AS dd_may_set \gset
\if :dd_may_set
SET LOCAL session_replication_role = :dd_role;
\else
SELECT coalesce(string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I;', conrelid::regclass, conname), ''), '') AS dd_hold,
  :'dd_restore' || coalesce(string_agg(format('ALTER TABLE %s ADD CONSTRAINT %I %s; COMMENT ON CONSTRAINT %I ON %s IS %L;',
    conrelid::regclass, conname, pg_get_constraintdef(oid), conname, conrelid::regclass,
    obj_description(oid, 'pg_constraint')), ''), '') AS dd_restore
FROM ($1) AS held
JOIN pg_constraint ON conrelid = child::regclass AND conname = name \gset
:dd_hold
\endif
