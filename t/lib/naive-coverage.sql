-- Coverage as the manual words it, from dd_runs and dd_acceptances alone. Prints each stored row that differs.
-- Parts are judged at each bound that the axis ever had, by the runs that read each point.
WITH RECURSIVE finished AS (
    SELECT r.*, passes, passes OR a.run_id IS NOT NULL AS resolved,
           a.accepted_at, least(as_of, (details->>'proven_as_of')::timestamptz) AS proof,
           least(started_at, (details->>'proven_as_of')::timestamptz) AS passed_at,
           int8range((details->'part'->>'from')::bigint, (details->'part'->>'to')::bigint) AS span
    FROM dd_runs r LEFT JOIN dd_acceptances a USING (run_id),
         coalesce(status = 'PASS' OR details ? 'proven_as_of', false) passes
    WHERE status <> 'RUNNING'
), words AS ( -- a PENDING that proves nothing is no word at all
    SELECT * FROM finished WHERE status <> 'PENDING' OR passes
), windows AS (
    SELECT DISTINCT ON (check_id, scheduled_for) * FROM words WHERE NOT audit
    ORDER BY check_id, scheduled_for, attempt DESC
), points AS (
    SELECT check_id, -1e18::bigint AS point FROM dd_checks
    UNION SELECT check_id, point FROM finished, unnest(ARRAY[lower(span), upper(span)]) point WHERE point IS NOT NULL
), readings AS ( -- an acceptance counts where its run was still the last word
    SELECT p.check_id, point, w.run_id, w.finished_at, w.proof, w.passed_at, w.passes,
           w.passes OR coalesce(w.accepted_at < coalesce(lead(w.finished_at) OVER (
               PARTITION BY p.check_id, point ORDER BY w.finished_at), 'infinity'), false) AS resolved
    FROM points p JOIN words w ON w.check_id = p.check_id AND w.audit AND w.span @> point
), failures AS (
    SELECT check_id, run_id, finished_at FROM windows WHERE NOT resolved
    UNION
    SELECT check_id, run_id, finished_at
    FROM (SELECT DISTINCT ON (check_id, point) * FROM readings ORDER BY check_id, point, finished_at DESC) last
    WHERE NOT resolved
), proofs AS (
    SELECT check_id, CASE WHEN count(*) = count(proof) THEN min(proof) END AS proof,
           CASE WHEN count(*) = count(passed_at) THEN min(passed_at) END AS passed_at
    FROM (SELECT check_id, (array_agg(proof ORDER BY finished_at DESC) FILTER (WHERE resolved))[1] AS proof,
                 max(passed_at) FILTER (WHERE passes) AS passed_at
          FROM points LEFT JOIN readings USING (check_id, point) GROUP BY check_id, point) by_point
    GROUP BY check_id
), bounds AS (
    SELECT check_id, min(window_start) AS first,
           range_agg(tstzrange(window_start, window_end)) <> tstzmultirange(tstzrange(min(window_start), max(window_end))) AS has_gap
    FROM finished WHERE NOT audit GROUP BY check_id
), reached (check_id, instant) AS (
    SELECT check_id, first FROM bounds
    UNION
    SELECT check_id, window_end FROM reached JOIN windows USING (check_id)
    WHERE resolved AND window_start <= instant AND window_end > instant
), watermarks AS (
    SELECT check_id, first, has_gap, least(
        (SELECT min(window_start) FROM windows WHERE check_id = b.check_id AND NOT resolved),
        (SELECT max(instant) FROM reached WHERE check_id = b.check_id)) AS through
    FROM bounds b
    UNION ALL
    SELECT check_id, '-infinity', false, coalesce(proof, '-infinity') FROM proofs JOIN dd_checks USING (check_id)
    WHERE NOT definition ? 'frequency' AND check_id IN (SELECT check_id FROM finished)
), expected AS (
    SELECT check_id, first, through, proof,
           CASE WHEN has_gap OR check_id IN (SELECT check_id FROM failures) THEN 'BLOCKED'
                WHEN through > first THEN 'CONTIGUOUS' ELSE 'PENDING' END AS status
    FROM proofs LEFT JOIN watermarks USING (check_id)
), stored AS (
    SELECT check_id, coverage_start, verified_through, proven_at, coverage_status FROM dd_coverage_state
), last_events AS (
    SELECT DISTINCT ON (check_id) check_id, coverage_start, verified_through, coverage_status, blocking_run_id
    FROM dd_coverage_events ORDER BY check_id, event_id DESC
), inherited AS (
    SELECT heir.check_id FROM dd_checks heir JOIN dd_checks earlier USING (full_check_name)
    JOIN failures f ON f.check_id = earlier.check_id
    WHERE heir.is_current AND NOT earlier.is_current AND NOT EXISTS (
        SELECT FROM dd_checks kin JOIN proofs USING (check_id)
        WHERE kin.full_check_name = heir.full_check_name AND passed_at > f.finished_at
          AND dd_compared(kin.definition) IN (dd_compared(heir.definition), dd_compared(earlier.definition)))
)
SELECT 'expected', e::text FROM (TABLE expected EXCEPT TABLE stored) e
UNION ALL SELECT 'stored', s::text FROM (TABLE stored EXCEPT TABLE expected) s
UNION ALL SELECT 'no event', s::text FROM (
    SELECT check_id, coverage_start, verified_through, coverage_status, blocking_run_id FROM dd_coverage_state
    WHERE coverage_status <> 'PENDING' EXCEPT TABLE last_events) s
UNION ALL SELECT 'gate', v::text FROM dd_current_coverage v JOIN expected e USING (check_id)
WHERE (coverage_status = 'CONTIGUOUS') <> (e.status = 'CONTIGUOUS' AND check_id NOT IN (TABLE inherited))
UNION ALL SELECT 'unresolved', run_id::text
FROM failures f FULL JOIN (SELECT * FROM dd_effective_attempts WHERE failing_since IS NOT NULL) e USING (run_id)
WHERE f.run_id IS NULL OR e.run_id IS NULL
UNION ALL SELECT 'blocker', blocking_run_id::text FROM dd_coverage_state
WHERE blocking_run_id NOT IN (SELECT run_id FROM failures) AND blocking_run_id IS NOT NULL
UNION ALL SELECT 'parts', check_id::text FROM dd_parts GROUP BY check_id HAVING range_agg(span) <> '{(,)}'
