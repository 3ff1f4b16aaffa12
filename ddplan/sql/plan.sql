-- For each revision: which slots were attempted, and the latest attempt of each slot that may need
-- another. Partial indexes find those, so the length of the history does not matter.
, asked AS (
    SELECT * FROM dd_runs WHERE run_id = ($1->>'run_id')::uuid
)
SELECT json_build_object(
    'identity', c.identity,
    'now', dd_time(clock.now),
    'attempted', (
        SELECT json_agg(json_build_object('first', dd_time(lower(span)), 'end', dd_time(upper(span))))
        FROM dd_coverage_state, unnest(attempted_slots) span WHERE check_id = c.check_id),
    'slots', slots.listed)
FROM selected c
CROSS JOIN clock
CROSS JOIN LATERAL (
    SELECT coalesce(($1->>'stale_after')::bigint,
                    4 * coalesce((c.definition->>'statement_timeout_seconds')::bigint, 300) + 1800) AS seconds
) stale
CROSS JOIN LATERAL (
    SELECT json_agg(json_build_object(
        'job', latest.job, 'status', latest.status, 'reason', latest.reason,
        'claimed_by', latest.claimed_by,
        'silent_since', CASE WHEN latest.status = 'RUNNING'
                              AND now() - latest.last_sign_of_life >= make_interval(secs => stale.seconds)
                             THEN dd_time(latest.last_sign_of_life) END,
        'retryable', effective.retry_after IS NOT NULL,
        'retry_after', dd_time(effective.retry_after),
        'failed_run_id', coalesce(
            (SELECT run_id FROM asked),
            CASE WHEN effective.status <> 'PASS' AND (c.is_current OR $1 @> '{"versioned": true}')
                 THEN effective.run_id END)
    ) ORDER BY slot) AS listed
    FROM (
        SELECT scheduled_for FROM dd_runs
        WHERE $1->>'mode' <> 'remediate' AND check_id = c.check_id AND status = 'RUNNING'
        UNION
        SELECT scheduled_for FROM dd_effective_attempts
        WHERE $1->>'mode' = 'due' AND c.is_current AND check_id = c.check_id AND retry_after IS NOT NULL
        UNION
        SELECT scheduled_for FROM dd_effective_attempts
        WHERE $1->>'mode' = 'blocking' AND check_id = c.check_id AND status <> 'PASS'
        UNION
        SELECT max(scheduled_for) FROM dd_runs
        WHERE $1->>'mode' = 'force' AND check_id = c.check_id AND scheduled_for <= clock.now
        UNION
        SELECT scheduled_for FROM asked
    ) wanted (slot)
    CROSS JOIN LATERAL (
        SELECT * FROM runs WHERE check_id = c.check_id AND scheduled_for = slot ORDER BY attempt DESC LIMIT 1
    ) latest
    LEFT JOIN LATERAL (
        SELECT * FROM dd_effective_attempts WHERE check_id = c.check_id AND scheduled_for = slot LIMIT 1
    ) effective ON true
) slots
WHERE c.is_current OR $1 @> '{"versioned": true}' OR slots.listed IS NOT NULL
ORDER BY c.full_check_name, c.revision
