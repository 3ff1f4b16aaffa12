-- For --audit: the slot of the latest audit.
SELECT json_build_object('check_id', c.check_id, 'audit', true, 'slot', (
    SELECT max(scheduled_for) FROM dd_runs WHERE check_id = c.check_id AND audit))
FROM dd_selected($1) c
WHERE c.is_current
