-- One page of a revision's finished attempts: those after the one in $1.
SELECT json_build_object('attempt', dd_attempt_fields(r), 'outcome', dd_outcome_fields(r), 'details', r.details)
FROM dd_runs r
WHERE check_id = ($1::jsonb->>'check_id')::uuid AND status <> 'RUNNING'
  AND (scheduled_for, audit, attempt) > (coalesce(($1->'after'->>'scheduled_for')::timestamptz, '-infinity'),
                                         coalesce(($1->'after'->>'audit')::boolean, false),
                                         coalesce(($1->'after'->>'attempt')::integer, 0))
ORDER BY scheduled_for, audit, attempt
LIMIT 1000
