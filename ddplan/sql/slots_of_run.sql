-- For --run-id: that run's slot. An audit is always repeated at the latest audit's slot.
SELECT json_build_object('check_id', r.check_id, 'audit', r.audit, 'failed_run_id', r.run_id, 'slot', CASE
    WHEN r.audit THEN (SELECT max(scheduled_for) FROM dd_runs WHERE check_id = r.check_id AND audit)
    ELSE r.scheduled_for END)
FROM dd_runs r
WHERE r.run_id = ($1::jsonb->>'run_id')::uuid
