-- All that planning needs to know of each selected revision, under $1.mode. Of the history it reads
-- only the windows that may need another attempt, each found through an index, and the parts.
WITH selected AS MATERIALIZED (
    SELECT c, check_id, is_current FROM dd_selected($1) c
), named AS ( -- the run that is to be remediated
    SELECT * FROM dd_runs WHERE run_id = ($1::jsonb->>'run_id')::uuid
), remedied AS MATERIALIZED (
    SELECT check_id, audit, part_id, scheduled_for, run_id FROM dd_unresolved($1) WHERE $1->>'mode' = 'blocking'
    UNION
    SELECT check_id, audit, part_id, scheduled_for, run_id FROM named
    UNION -- the pieces that were left over from its part share its failure
    SELECT e.check_id, true, e.part_id, e.scheduled_for, e.run_id
    FROM named JOIN dd_effective_attempts e ON e.check_id = named.check_id AND e.audit AND e.run_id = named.run_id
), running AS MATERIALIZED ( -- any run may have been abandoned, but --run-id minds only its own
    SELECT r, r.check_id FROM dd_runs r
    WHERE status = 'RUNNING' AND ($1->>'run_id' IS NULL OR EXISTS (
        SELECT FROM remedied m WHERE (m.check_id, m.audit, m.part_id) = (r.check_id, r.audit, r.part_id)
                                 AND (r.audit OR m.scheduled_for = r.scheduled_for)))
), wanted AS (
    SELECT check_id, scheduled_for, run_id AS failed_run_id FROM remedied WHERE NOT audit
    UNION ALL
    SELECT check_id, (r).scheduled_for, NULL FROM running WHERE NOT (r).audit
    UNION ALL
    SELECT check_id, due.scheduled_for, NULL FROM selected s CROSS JOIN LATERAL (
        SELECT scheduled_for, audit FROM dd_effective_attempts WHERE check_id = s.check_id AND retry_after IS NOT NULL
        UNION
        SELECT scheduled_for, audit FROM dd_effective_attempts WHERE check_id = s.check_id AND unconfirmed_run_id IS NOT NULL
        UNION
        SELECT scheduled_for, audit FROM dd_effective_attempts WHERE check_id = s.check_id AND pending_since IS NOT NULL
        UNION
        SELECT scheduled_for, audit FROM dd_effective_attempts
        WHERE check_id = s.check_id AND failing_since > dd_clock($1) - dd_retry_failed(s.c)
    ) due
    WHERE $1->>'mode' = 'due' AND is_current AND NOT due.audit
    UNION ALL
    SELECT check_id, (SELECT max(scheduled_for) FROM dd_runs
                      WHERE check_id = s.check_id AND NOT audit AND scheduled_for <= dd_clock($1)), NULL
    FROM selected s WHERE $1->>'mode' = 'force' AND is_current
), slots AS MATERIALIZED (
    SELECT check_id, json_agg(dd_slot_fields($1, s.c, latest.r, effective.e) || jsonb_build_object('failed_run_id', w.failed_run_id)
                              ORDER BY w.slot) AS listed
    FROM (SELECT check_id, scheduled_for AS slot, max(failed_run_id::text) AS failed_run_id FROM wanted GROUP BY 1, 2) w
    JOIN selected s USING (check_id)
    CROSS JOIN LATERAL (
        SELECT r FROM dd_runs r WHERE check_id = w.check_id AND scheduled_for = w.slot AND NOT audit AND part_id = 0
        ORDER BY attempt DESC LIMIT 1
    ) latest
    LEFT JOIN LATERAL (
        SELECT e FROM dd_effective_attempts e
        WHERE check_id = w.check_id AND NOT audit AND part_id = 0 AND scheduled_for = w.slot LIMIT 1
    ) effective ON true
    GROUP BY check_id
), parts AS MATERIALIZED (
    SELECT p.check_id, json_agg(
        dd_slot_fields($1, s.c, (SELECT r FROM dd_runs r WHERE run_id = dd_latest_run_id(p)),
                       (SELECT e FROM dd_effective_attempts e WHERE check_id = p.check_id AND audit AND part_id = p.part_id))
        || jsonb_build_object('fields', dd_part_fields(p), 'is_due', p.is_due, 'failed_run_id', m.run_id)
        ORDER BY p.member->>'source_table' NULLS FIRST, p.span) AS listed
    FROM selected s
    JOIN dd_parts p USING (check_id)
    LEFT JOIN remedied m ON m.check_id = p.check_id AND m.audit AND m.part_id = p.part_id
    WHERE m.run_id IS NOT NULL OR s.is_current AND $1->>'mode' IN ('due', 'audit')
    GROUP BY p.check_id
), claims AS MATERIALIZED (
    SELECT check_id, json_agg(dd_slot_fields($1, s.c, r, NULL) ORDER BY (r).audit, (r).scheduled_for) AS listed
    FROM running JOIN selected s USING (check_id) GROUP BY check_id
)
SELECT answer FROM (
    SELECT (s.c).full_check_name AS name, (s.c).revision, json_build_object(
        'revision', dd_revision_fields(s.c), 'now', dd_time(dd_clock($1)), 'asked_at', dd_time(now()),
        'attempted', (SELECT json_agg(json_build_object('first', dd_time(lower(span)), 'end', dd_time(upper(span))))
                      FROM unnest(state.attempted_slots) span),
        'slots', slots.listed, 'parts', parts.listed, 'running', claims.listed,
        'audit_slot', dd_time(state.audit_slot), 'audit_began', dd_time(state.audit_began),
        'audit_period', periods.audit_period, 'last_stamp', dd_time(state.last_stamp),
        'target_seen', dd_time(reached.target_newest),
        -- Of the source's newest timestamps that the target has not been seen to reach: the oldest, and
        -- the latest few that a cutoff can have passed. A healthy copy leaves one or none.
        'source_seen', (
            SELECT json_agg(dd_time(seen.source_newest))
            FROM dd_checks kin CROSS JOIN LATERAL (
                (SELECT source_newest FROM dd_runs
                 WHERE check_id = kin.check_id AND source_newest > reached.through
                   AND source_newest > coalesce(reached_through, '-infinity')
                 ORDER BY source_newest LIMIT 1)
                UNION
                (SELECT source_newest FROM dd_runs
                 WHERE check_id = kin.check_id AND source_newest > reached.through
                   AND source_newest > coalesce(reached_through, '-infinity')
                   AND source_newest < dd_clock($1) - dd_seconds((s.c).definition->>'window_end_seconds')
                 ORDER BY source_newest DESC LIMIT 50)
            ) seen
            WHERE kin.lineage_id = (s.c).lineage_id)) AS answer
    FROM selected s
    JOIN dd_coverage_state state USING (check_id)
    LEFT JOIN slots USING (check_id)
    LEFT JOIN parts USING (check_id)
    LEFT JOIN claims USING (check_id)
    LEFT JOIN dd_audit_periods() periods ON periods.tap_id = (s.c).tap_id
    CROSS JOIN LATERAL ( -- accepting a FAIL also waives what its run saw on the source
        SELECT max(target_newest) AS target_newest, greatest(max(reached_through), max((
            SELECT max((SELECT source_newest FROM dd_runs WHERE run_id = a.run_id))
            FROM dd_acceptances a WHERE a.check_id = kin.check_id)), '-infinity') AS through
        FROM dd_checks kin JOIN dd_coverage_state USING (check_id)
        WHERE kin.lineage_id = (s.c).lineage_id
    ) reached
    WHERE s.is_current OR $1 @> '{"versioned": true}' OR coalesce(slots.listed, parts.listed, claims.listed) IS NOT NULL
    UNION ALL -- each gate comes after its check's revisions
    SELECT name, NULL, gate FROM dd_gates($1) WHERE $1->>'mode' = 'due'
) answers
ORDER BY name COLLATE "C", revision
