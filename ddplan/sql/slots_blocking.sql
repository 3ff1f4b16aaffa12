-- For --blocking: each unresolved slot. An audit is always repeated at the latest audit's slot.
SELECT json_build_object('check_id', e.check_id, 'audit', e.audit, 'failed_run_id', e.run_id, 'slot', CASE
    WHEN e.audit THEN (SELECT max(scheduled_for) FROM dd_runs WHERE check_id = e.check_id AND audit)
    ELSE e.scheduled_for END)
FROM dd_unresolved($1) e
