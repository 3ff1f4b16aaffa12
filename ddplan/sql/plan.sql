-- All that planning needs to know of each selected revision. $1.slots holds the rows of one of the
-- slots_*.sql queries. Nothing here reads more of the history than those slots.
WITH wanted AS (
    SELECT check_id, audit, slot, max(failed_run_id) AS failed_run_id
    FROM (
        SELECT * FROM jsonb_to_recordset($1::jsonb->'slots')
            AS (check_id uuid, audit boolean, slot timestamptz, failed_run_id text)
        UNION ALL -- any run may have been abandoned, but --run-id minds only its own
        SELECT check_id, audit, scheduled_for, NULL FROM dd_runs WHERE status = 'RUNNING' AND $1->>'run_id' IS NULL
    ) listed
    GROUP BY check_id, audit, slot
), slots AS MATERIALIZED (
    SELECT w.check_id, json_agg(json_build_object(
        'attempt', latest.fields, 'status', latest.status, 'reason', latest.reason,
        'claimed_by', latest.claimed_by, 'planned_at', dd_time(latest.planned_at),
        -- Under --now only the planner's clock can be compared with it.
        'ended_at', dd_time(CASE WHEN $1 ? 'now' THEN latest.planned_at ELSE latest.finished_at END),
        'silent_since', CASE WHEN latest.status = 'RUNNING' AND latest.last_sign_of_life <= now() - stale.after
                             THEN dd_time(latest.last_sign_of_life) END,
        'retryable', e.retry_after IS NOT NULL, 'retry_after', dd_time(e.retry_after),
        'failing_since', dd_time(e.failing_since), 'unconfirmed', e.unconfirmed_run_id IS NOT NULL,
        'announced', e.announced, 'failed_run_id', w.failed_run_id
    ) ORDER BY w.audit, w.slot) AS listed
    FROM wanted w
    JOIN dd_checks c USING (check_id)
    CROSS JOIN LATERAL (
        SELECT make_interval(secs => coalesce(
            ($1->>'stale_after')::bigint,
            4 * coalesce((c.definition->>'statement_timeout_seconds')::bigint, 300) + 1800)) AS after
    ) stale
    CROSS JOIN LATERAL (
        SELECT r.*, dd_attempt_fields(r) AS fields FROM dd_runs r
        WHERE check_id = w.check_id AND scheduled_for = w.slot AND audit = w.audit ORDER BY attempt DESC LIMIT 1
    ) latest
    LEFT JOIN LATERAL ( -- audits share one row, whatever their slot
        SELECT * FROM dd_effective_attempts
        WHERE check_id = w.check_id AND audit = w.audit
          AND scheduled_for BETWEEN CASE WHEN w.audit THEN '-infinity' ELSE w.slot END AND w.slot
        LIMIT 1
    ) e ON true
    GROUP BY w.check_id
)
SELECT json_build_object(
    'revision', dd_revision_fields(c),
    'now', dd_time(dd_clock($1)),
    'attempted', (
        SELECT json_agg(json_build_object('first', dd_time(lower(span)), 'end', dd_time(upper(span))))
        FROM dd_coverage_state, unnest(attempted_slots) span WHERE check_id = c.check_id),
    'slots', slots.listed,
    'target_seen', dd_time(reached.target_newest),
    -- Of the source's newest timestamps that the target has not been seen to reach: the oldest, and
    -- the latest few that a cutoff can have passed. A healthy copy leaves one or none.
    'source_seen', (
        SELECT json_agg(dd_time(seen.source_newest))
        FROM dd_checks kin CROSS JOIN LATERAL (
            (SELECT source_newest FROM dd_runs WHERE check_id = kin.check_id AND source_newest > reached.through
             ORDER BY source_newest LIMIT 1)
            UNION
            (SELECT source_newest FROM dd_runs WHERE check_id = kin.check_id AND source_newest > reached.through
               AND source_newest < dd_clock($1) - make_interval(
                   secs => coalesce((c.definition->>'window_end_seconds')::bigint, 0))
             ORDER BY source_newest DESC LIMIT 50)
        ) seen
        WHERE kin.lineage_id = c.lineage_id))
FROM dd_selected($1) c
LEFT JOIN slots USING (check_id)
CROSS JOIN LATERAL ( -- accepting a FAIL also waives what its run saw on the source
    SELECT max(furthest.target_newest) AS target_newest,
           greatest(max(furthest.reached_through), max(waived.source_newest), '-infinity') AS through
    FROM dd_checks kin
    LEFT JOIN LATERAL (
        SELECT reached_through, target_newest FROM dd_runs
        WHERE check_id = kin.check_id AND reached_through IS NOT NULL ORDER BY reached_through DESC LIMIT 1
    ) furthest ON true
    CROSS JOIN LATERAL (
        SELECT max((SELECT source_newest FROM dd_runs WHERE run_id = a.run_id)) AS source_newest
        FROM dd_acceptances a WHERE check_id = kin.check_id
    ) waived
    WHERE kin.lineage_id = c.lineage_id
) reached
WHERE c.is_current OR $1 @> '{"versioned": true}' OR slots.listed IS NOT NULL
ORDER BY c.full_check_name, c.revision
