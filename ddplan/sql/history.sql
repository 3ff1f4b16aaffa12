-- One page of a revision's finished attempts: those after the one in $1, from the slot $1.since on.
SELECT json_build_object('attempt', dd_attempt_fields(r), 'outcome', dd_outcome_fields(r), 'details', r.details)
FROM dd_runs r
WHERE check_id = ($1::jsonb->>'check_id')::uuid AND status <> 'RUNNING'
  AND (scheduled_for, audit, part_id, attempt)
      > (coalesce($1->'after'->>'scheduled_for', $1->>'since', '-infinity')::timestamptz,
         coalesce(($1->'after'->>'audit')::boolean, false), coalesce(($1->'after'->>'part_id')::integer, 0),
         coalesce(($1->'after'->>'attempt')::integer, 0))
ORDER BY scheduled_for, audit, part_id, attempt
LIMIT 1000
