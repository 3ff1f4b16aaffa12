-- One page of a revision's finished attempts: those after the job in $1.
SELECT json_build_object('job', r.job, 'outcome', json_build_object(
    'status', r.status, 'reason', r.reason,
    'results', (
        SELECT coalesce(json_agg(json_build_object(
            'type', check_type, 'status', status, 'source', source_value, 'target', target_value,
            'source_seconds', source_seconds, 'target_seconds', target_seconds, 'error', error
        ) ORDER BY position), '[]')
        FROM dd_results WHERE run_id = r.run_id),
    'started_at', dd_time(r.started_at), 'finished_at', dd_time(r.finished_at)
), 'extras', json_build_object(
    'preflight', (SELECT evidence FROM dd_preflights WHERE run_id = r.run_id),
    'rows', r.row_counts, 'interrupted', nullif(r.interrupted, false)))
FROM runs r
WHERE r.check_id = ($1->>'check_id')::uuid AND r.status <> 'RUNNING'
  AND (r.scheduled_for, r.attempt) > (coalesce(($1->'after'->>'scheduled_for')::timestamptz, '-infinity'),
                                      coalesce(($1->'after'->>'attempt')::integer, 0))
ORDER BY r.scheduled_for, r.attempt
LIMIT 1000
