SELECT json_build_object('identity', c.identity, 'job', r.job, 'status', r.status)
FROM selected c JOIN runs r USING (check_id)
WHERE r.run_id = ($1->>'run_id')::uuid
