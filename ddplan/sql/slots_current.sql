-- For --force: the last window's slot that was attempted, up to now.
SELECT json_build_object('check_id', c.check_id, 'audit', false, 'slot', (
    SELECT max(scheduled_for) FROM dd_runs
    WHERE check_id = c.check_id AND NOT audit AND scheduled_for <= dd_clock($1)))
FROM dd_selected($1) c
WHERE c.is_current
