-- The selected runs whose id lies between two, which is how a prefix is sought through the index.
SELECT json_build_object('revision', dd_revision_fields(c), 'attempt', dd_attempt_fields(r), 'status', r.status,
                         'details', r.details)
FROM dd_selected($1) c JOIN dd_runs r USING (check_id)
WHERE r.run_id BETWEEN ($1->>'lowest_id')::uuid AND ($1->>'highest_id')::uuid
ORDER BY r.run_id
LIMIT 2
