-- Coverage as the manual words it, from dd_runs alone. Prints each stored row that differs.
WITH RECURSIVE effective AS (
    SELECT DISTINCT ON (check_id, scheduled_for) * FROM dd_runs WHERE status <> 'RUNNING'
    ORDER BY check_id, scheduled_for, attempt DESC
), bounds AS (
    SELECT check_id, min(window_start) AS first, max(window_end) AS last,
           min(window_start) FILTER (WHERE status <> 'PASS') AS first_failure
    FROM effective GROUP BY check_id
), reached (check_id, instant) AS (
    SELECT check_id, first FROM bounds
    UNION
    SELECT check_id, window_end FROM reached JOIN effective USING (check_id) JOIN dd_checks USING (check_id)
    WHERE status = 'PASS' AND window_start <= instant AND window_end > instant
      AND definition->'checks' <> '["schema_compatibility"]'
), naive AS (
    SELECT b.*, least(first_failure, (SELECT max(instant) FROM reached WHERE check_id = b.check_id)) AS through
    FROM bounds b
), expected AS (
    SELECT check_id, first, through, CASE WHEN through = last THEN 'CONTIGUOUS' ELSE 'BLOCKED' END,
           (SELECT run_id FROM effective WHERE check_id = n.check_id AND status <> 'PASS' AND window_start = through)
    FROM naive n
), stored AS (
    SELECT check_id, coverage_start, verified_through, coverage_status, blocking_run_id
    FROM dd_coverage_state WHERE coverage_status <> 'PENDING'
), last_events AS (
    SELECT DISTINCT ON (check_id) check_id, coverage_start, verified_through, coverage_status, blocking_run_id
    FROM dd_coverage_events ORDER BY check_id, event_id DESC
)
SELECT 'expected', e::text FROM (TABLE expected EXCEPT TABLE stored) e
UNION ALL SELECT 'stored', s::text FROM (TABLE stored EXCEPT TABLE expected) s
UNION ALL SELECT 'no event', s::text FROM (TABLE stored EXCEPT TABLE last_events) s
UNION ALL SELECT 'effective', run_id::text
FROM (SELECT run_id, status FROM effective) e FULL JOIN dd_effective_attempts a USING (run_id, status)
WHERE e.run_id IS NULL OR a.run_id IS NULL
