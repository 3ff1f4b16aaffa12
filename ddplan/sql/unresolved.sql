-- The failed attempts that close the gate. With a run_id, only the one that is now the last word
-- on that run's window or part.
SELECT json_build_object('revision', dd_revision_fields(c), 'attempt', dd_attempt_fields(r),
                         'outcome', dd_outcome_fields(r), 'details', r.details)
FROM dd_runs r
JOIN dd_checks c USING (check_id)
WHERE r.run_id IN (
    SELECT e.run_id FROM dd_unresolved($1) e LEFT JOIN dd_runs asked ON asked.run_id = ($1->>'run_id')::uuid
    WHERE asked.run_id IS NULL OR asked.run_id = e.run_id
       OR (asked.audit, asked.part_id) = (e.audit, e.part_id) AND (e.audit OR asked.scheduled_for = e.scheduled_for))
ORDER BY c.full_check_name, c.revision, r.audit, r.scheduled_for, r.part_id
