-- The start of each of ddplan's queries. $1 holds the request.
WITH selected AS NOT MATERIALIZED (
    SELECT c.*, json_build_object(
        'definition', definition, 'config_hash', config_hash, 'check_id', check_id,
        'revision', revision, 'current', is_current) AS identity
    FROM dd_checks c
    WHERE target_id = coalesce($1::jsonb->>'target', target_id)
      AND tap_id = coalesce($1->>'tap', tap_id)
      AND ($1->>'check' IS NULL OR $1->>'check' = check_id::text
           OR right('/' || full_check_name, length($1->>'check') + 1) = '/' || ($1->>'check'))
      AND ($1->>'run_id' IS NULL
           OR check_id = (SELECT check_id FROM dd_runs WHERE run_id = ($1->>'run_id')::uuid))
), runs AS NOT MATERIALIZED (
    SELECT r.*, json_build_object(
        'run_id', run_id, 'attempt', attempt, 'trigger', trigger,
        'scheduled_for', dd_time(scheduled_for), 'window_start', dd_time(window_start),
        'window_end', dd_time(window_end), 'rerun_of_run_id', rerun_of_run_id,
        'remediation_reference', remediation_reference) AS job
    FROM dd_runs r
), clock AS NOT MATERIALIZED (
    SELECT coalesce(($1->>'now')::timestamptz, now()) AS now
)
