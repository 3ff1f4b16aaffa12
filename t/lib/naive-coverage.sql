-- Coverage as the manual words it, from dd_runs and dd_acceptances alone. Prints each stored row that differs.
WITH RECURSIVE finished AS (
    SELECT *, status = 'PASS' OR run_id IN (SELECT run_id FROM dd_acceptances) AS resolved
    FROM dd_runs WHERE status <> 'RUNNING'
), windows AS (
    SELECT DISTINCT ON (check_id, scheduled_for) * FROM finished WHERE NOT audit
    ORDER BY check_id, scheduled_for, attempt DESC
), audits AS (
    SELECT DISTINCT ON (check_id) * FROM finished WHERE audit ORDER BY check_id, finished_at DESC
), effective AS (
    TABLE windows UNION ALL TABLE audits
), bounds AS (
    SELECT check_id, min(window_start) AS first, max(window_end) AS last,
           min(window_start) FILTER (WHERE NOT resolved) AS first_failure
    FROM windows GROUP BY check_id
), reached (check_id, instant) AS (
    SELECT check_id, first FROM bounds
    UNION
    SELECT check_id, window_end FROM reached JOIN windows USING (check_id) JOIN dd_checks USING (check_id)
    WHERE resolved AND window_start <= instant AND window_end > instant
      AND definition->'checks' <> '["schema_compatibility"]'
), watermarks AS (
    SELECT check_id, first, last,
           least(first_failure, (SELECT max(instant) FROM reached WHERE check_id = b.check_id)) AS through
    FROM bounds b
    UNION ALL
    SELECT check_id, '-infinity', a.as_of,
           (SELECT coalesce(max(as_of), '-infinity') FROM finished WHERE check_id = a.check_id AND resolved)
    FROM audits a JOIN dd_checks USING (check_id) WHERE NOT definition ? 'frequency'
), expected AS (
    SELECT check_id, first, through,
           CASE WHEN NOT a.resolved OR through <> last THEN 'BLOCKED' ELSE 'CONTIGUOUS' END AS status,
           coalesce((SELECT run_id FROM windows WHERE check_id = w.check_id AND NOT resolved AND window_start = through),
                    CASE WHEN NOT a.resolved THEN a.run_id END)
    FROM watermarks w FULL JOIN audits a USING (check_id)
    WHERE w.check_id IS NOT NULL OR NOT a.resolved
), stored AS (
    SELECT check_id, coverage_start, verified_through, coverage_status, blocking_run_id
    FROM dd_coverage_state WHERE coverage_status <> 'PENDING'
), last_events AS (
    SELECT DISTINCT ON (check_id) check_id, coverage_start, verified_through, coverage_status, blocking_run_id
    FROM dd_coverage_events ORDER BY check_id, event_id DESC
), kin AS (
    SELECT heir.check_id AS heir, other.check_id FROM dd_checks heir JOIN dd_checks other USING (full_check_name)
    WHERE heir.is_current AND dd_compared(heir.definition) = dd_compared(other.definition)
), inherited AS (
    SELECT heir FROM kin JOIN effective e USING (check_id)
    WHERE check_id <> heir AND NOT resolved AND NOT EXISTS (
        SELECT FROM kin k JOIN finished f USING (check_id)
        WHERE k.heir = kin.heir AND f.audit AND f.status = 'PASS' AND f.started_at > e.finished_at)
), open_gates AS (
    SELECT check_id FROM expected JOIN dd_checks USING (check_id)
    WHERE is_current AND status = 'CONTIGUOUS' AND check_id NOT IN (TABLE inherited)
)
SELECT 'expected', e::text FROM (TABLE expected EXCEPT TABLE stored) e
UNION ALL SELECT 'stored', s::text FROM (TABLE stored EXCEPT TABLE expected) s
UNION ALL SELECT 'no event', s::text FROM (TABLE stored EXCEPT TABLE last_events) s
UNION ALL SELECT 'gate', v::text FROM dd_current_coverage v
WHERE (coverage_status = 'CONTIGUOUS') <> (check_id IN (TABLE open_gates))
UNION ALL SELECT 'effective', run_id::text
FROM (SELECT run_id, status FROM effective) e FULL JOIN dd_effective_attempts a USING (run_id, status)
WHERE e.run_id IS NULL OR a.run_id IS NULL
