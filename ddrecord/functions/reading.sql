-- What ddplan's queries share. A `request` is ddplan's command line, as ddplan/ledger.c encodes it.

CREATE OR REPLACE FUNCTION dd_is_selected(request jsonb, name text, target text, tap text)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT target = coalesce(request->>'target', target) AND tap = coalesce(request->>'tap', tap)
       AND (request->>'check' IS NULL OR right('/' || name, length(request->>'check') + 1) = '/' || (request->>'check'))
$$;

-- The revisions that the request selects, retired ones included. Without the coalesce the planner
-- would expect only one, and join each with every other.
CREATE OR REPLACE FUNCTION dd_selected(request jsonb) RETURNS SETOF dd_checks LANGUAGE sql STABLE AS $$
    SELECT * FROM dd_checks
    WHERE coalesce(dd_is_selected(request, full_check_name, target_id, tap_id)
                   OR request->>'check' = check_id::text AND dd_is_selected(request - 'check', '', target_id, tap_id),
                   false)
      AND (request->>'run_id' IS NULL
           OR check_id = (SELECT check_id FROM dd_runs WHERE run_id = (request->>'run_id')::uuid))
$$;

-- The windows and parts that hold a selected check's gate closed. With `versioned`, also those
-- of retired revisions that no longer do.
CREATE OR REPLACE FUNCTION dd_unresolved(request jsonb) RETURNS SETOF dd_effective_attempts LANGUAGE sql STABLE AS $$
    SELECT e.* FROM dd_selected(request) c JOIN dd_effective_attempts e USING (check_id)
    WHERE e.failing_since IS NOT NULL
      AND (c.is_current OR request @> '{"versioned": true}'
           OR e.run_id IN (SELECT run_id FROM dd_inherited_failures))
$$;

-- The request's --now, else the backend's clock.
CREATE OR REPLACE FUNCTION dd_clock(request jsonb) RETURNS timestamptz LANGUAGE sql STABLE
RETURN coalesce((request->>'now')::timestamptz, now());

-- For each tap, the seconds between two audits under `auto`: a day, or a hundred times as long as
-- the last ones of all its checks kept the source busy.
CREATE OR REPLACE FUNCTION dd_audit_periods() RETURNS TABLE (tap_id text, audit_period bigint) LANGUAGE sql STABLE AS $$
    SELECT tap_id, least(greatest(86400, 100 * sum(source_seconds)), 36525.0 * 86400)::bigint
    FROM dd_checks JOIN dd_parts USING (check_id)
    WHERE is_current AND coalesce(operating->>'audit_frequency', 'auto') = 'auto'
    GROUP BY tap_id
$$;

-- The fields of records: those that come from a revision, from an attempt, and from its outcome.

CREATE OR REPLACE FUNCTION dd_revision_fields(c dd_checks) RETURNS json LANGUAGE sql STABLE AS $$
    SELECT json_build_object(
        'definition', c.definition || c.operating, 'config_hash', c.config_hash, 'check_id', c.check_id,
        'revision', c.revision, 'current', c.is_current)
$$;

CREATE OR REPLACE FUNCTION dd_attempt_fields(r dd_runs) RETURNS json LANGUAGE sql STABLE AS $$
    SELECT json_build_object(
        'run_id', r.run_id, 'attempt', r.attempt, 'trigger', r.trigger, 'audit', nullif(r.audit, false),
        'part_id', nullif(r.part_id, 0), 'scheduled_for', dd_time(r.scheduled_for),
        'window_start', dd_time(r.window_start), 'window_end', CASE WHEN NOT r.audit THEN dd_time(r.window_end) END,
        'last_stamp', dd_time(r.last_stamp),
        'rerun_of_run_id', r.rerun_of_run_id, 'remediation_reference', r.remediation_reference)
$$;

CREATE OR REPLACE FUNCTION dd_outcome_fields(r dd_runs) RETURNS json LANGUAGE sql STABLE AS $$
    SELECT json_build_object(
        'status', r.status, 'reason', r.reason,
        'results', (
            SELECT coalesce(json_agg(json_build_object(
                'type', check_type, 'status', status, 'source', source_value, 'target', target_value,
                'source_seconds', source_seconds, 'target_seconds', target_seconds, 'error', error
            ) ORDER BY position), '[]')
            FROM dd_results WHERE run_id = r.run_id),
        'started_at', dd_time(r.started_at), 'finished_at', dd_time(r.finished_at),
        'preflight', (SELECT evidence FROM dd_preflights WHERE run_id = r.run_id),
        'rows', r.row_counts, 'interrupted', nullif(r.interrupted, false),
        'unconfirmed', nullif(r.unconfirmed, false),
        'source_newest', dd_time(r.source_newest), 'target_newest', dd_time(r.target_newest),
        'accepted', nullif(a.run_id IS NOT NULL, false), 'accepted_at', dd_time(a.accepted_at),
        'accepted_reference', a.remediation_reference)
    FROM (SELECT) one LEFT JOIN dd_acceptances a ON a.run_id = r.run_id
$$;

-- What the planner needs to know of a window or a part: its latest run, and its last word. Under
-- --now only the planner's clock can be compared with the time at which a run ended.
CREATE OR REPLACE FUNCTION dd_slot_fields(request jsonb, c dd_checks, latest dd_runs, e dd_effective_attempts)
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
    patience interval := dd_seconds(coalesce(
        request->>'stale_after', (4 * coalesce((c.definition->>'statement_timeout_seconds')::bigint, 300) + 1800)::text));
    fields jsonb;
BEGIN
    IF latest.run_id IS NULL THEN
        RETURN '{}';
    END IF;
    fields := jsonb_build_object(
        'attempt', dd_attempt_fields(latest), 'status', latest.status, 'planned_at', dd_time(latest.planned_at),
        'ended_at', dd_time(CASE WHEN request ? 'now' THEN latest.planned_at ELSE latest.finished_at END));
    IF latest.status = 'PASS' THEN
        RETURN fields;
    ELSIF latest.status = 'RUNNING' THEN
        fields := fields || jsonb_build_object(
            'claimed_by', latest.claimed_by, 'last_sign_of_life', dd_time(latest.last_sign_of_life),
            'silent_seconds', floor(extract(epoch FROM now() - latest.last_sign_of_life))::bigint,
            'overdue', latest.last_sign_of_life <= now() - patience);
    END IF;
    RETURN fields || jsonb_build_object(
        'interrupted', latest.interrupted, 'proves', latest.details ? 'proven_as_of',
        'last_status', e.status, 'last_reason', (SELECT reason FROM dd_runs WHERE run_id = e.run_id),
        'retryable', e.retry_after IS NOT NULL, 'retry_after', dd_time(e.retry_after),
        'failing_since', dd_time(e.failing_since), 'pending_since', dd_time(e.pending_since),
        'unconfirmed', e.unconfirmed_run_id IS NOT NULL, 'announced', e.announced);
END $$;

-- For each selected check, its row of dd_current_coverage and what else decides its gate. A check
-- that was never imported, since its tap could not be read, has only its names.
CREATE OR REPLACE FUNCTION dd_gates(request jsonb) RETURNS TABLE (name text, gate json) LANGUAGE sql STABLE AS $$
    SELECT v.full_check_name, json_build_object(
        'coverage', json_build_object(
            'full_check_name', v.full_check_name, 'coverage_start', dd_time(v.coverage_start),
            'verified_through', dd_time(v.verified_through), 'coverage_status', v.coverage_status,
            'blocking_run_id', v.blocking_run_id, 'verified_at', dd_time(v.verified_at),
            'observed_through', dd_time(v.observed_through), 'blocking_status', v.blocking_status,
            'verifies_rows', v.verifies_rows, 'target_id', v.target_id, 'tap_id', v.tap_id,
            'check_id', v.check_id, 'revision', v.revision, 'audited_at', dd_time(v.audited_at),
            'audit_status', v.audit_status, 'audit_run_id', v.audit_run_id, 'unresolved', v.unresolved,
            'accepted', v.accepted, 'inherited_from', v.inherited_from, 'replica_note', v.replica_note,
            'proven_at', dd_time(v.proven_at), 'parts', v.parts, 'parts_due', v.parts_due,
            'pending_since', dd_time(v.pending_since), 'moved_at', dd_time(v.moved_at), 'unread', v.unread),
        'definition', c.definition || c.operating, 'audit_period', audit_period,
        'now', dd_time(dd_clock(request)), 'announced', a.announced_at IS NOT NULL,
        'failure_is_told', (v.blocking_run_id IS NOT NULL OR v.unresolved > 0) AND dd_failure_is_told(c.check_id))
    FROM dd_selected(request) c
    JOIN dd_current_coverage v USING (check_id)
    LEFT JOIN dd_audit_periods() periods ON periods.tap_id = c.tap_id
    LEFT JOIN dd_announced_gates a ON a.full_check_name = c.full_check_name
    UNION ALL
    SELECT full_check_name, json_build_object(
        'coverage', json_build_object('full_check_name', full_check_name, 'coverage_status', 'PENDING',
                                      'target_id', target_id, 'tap_id', tap_id, 'unread', true),
        'announced', a.announced_at IS NOT NULL)
    FROM dd_unread_checks u LEFT JOIN dd_announced_gates a USING (full_check_name)
    WHERE dd_is_selected(request, full_check_name, target_id, tap_id)
      AND NOT EXISTS (SELECT FROM dd_checks WHERE full_check_name = u.full_check_name AND is_current)
$$;
