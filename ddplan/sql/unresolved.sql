-- The failed attempts that close the gate. With a run_id, only the one that is now the last word
-- on that run's window, or on its revision's audits.
SELECT json_build_object('revision', dd_revision_fields(c), 'attempt', dd_attempt_fields(r),
                         'outcome', dd_outcome_fields(r), 'details', r.details)
FROM dd_unresolved($1) e
JOIN dd_runs r USING (run_id)
JOIN dd_checks c ON c.check_id = e.check_id
LEFT JOIN dd_runs asked ON asked.run_id = ($1->>'run_id')::uuid
WHERE asked.run_id IS NULL OR asked.audit = e.audit AND (e.audit OR asked.scheduled_for = e.scheduled_for)
ORDER BY c.full_check_name, c.revision, e.audit, e.scheduled_for
