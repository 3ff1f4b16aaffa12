-- What ddplan's queries share. A `request` is ddplan's command line, as ddplan/ledger.c encodes it.

-- The revisions that the request selects, retired ones included.
CREATE FUNCTION dd_selected(request jsonb) RETURNS SETOF dd_checks LANGUAGE sql STABLE AS $$
    SELECT * FROM dd_checks
    WHERE target_id = coalesce(request->>'target', target_id)
      AND tap_id = coalesce(request->>'tap', tap_id)
      AND (request->>'check' IS NULL OR request->>'check' = check_id::text
           OR right('/' || full_check_name, length(request->>'check') + 1) = '/' || (request->>'check'))
      AND (request->>'run_id' IS NULL
           OR check_id = (SELECT check_id FROM dd_runs WHERE run_id = (request->>'run_id')::uuid))
$$;

-- The windows and audits that hold a selected check's gate closed. With `versioned`, also those
-- of retired revisions that no longer do.
CREATE FUNCTION dd_unresolved(request jsonb) RETURNS SETOF dd_effective_attempts LANGUAGE sql STABLE AS $$
    SELECT e.* FROM dd_selected(request) c JOIN dd_effective_attempts e USING (check_id)
    WHERE e.status <> 'PASS' AND NOT e.accepted
      AND (c.is_current OR request @> '{"versioned": true}'
           OR e.run_id IN (SELECT run_id FROM dd_inherited_failures))
$$;

-- The request's --now, else the backend's clock.
CREATE FUNCTION dd_clock(request jsonb) RETURNS timestamptz LANGUAGE sql STABLE
RETURN coalesce((request->>'now')::timestamptz, now());

-- The fields of records: those that come from a revision, from an attempt, and from its outcome.

CREATE FUNCTION dd_revision_fields(c dd_checks) RETURNS json LANGUAGE sql STABLE
RETURN json_build_object(
    'definition', c.definition || c.operating, 'config_hash', c.config_hash, 'check_id', c.check_id,
    'revision', c.revision, 'current', c.is_current);

CREATE FUNCTION dd_attempt_fields(r dd_runs) RETURNS json LANGUAGE sql STABLE
RETURN json_build_object(
    'run_id', r.run_id, 'attempt', r.attempt, 'trigger', r.trigger, 'audit', nullif(r.audit, false),
    'scheduled_for', dd_time(r.scheduled_for), 'window_start', dd_time(r.window_start),
    'window_end', CASE WHEN NOT r.audit THEN dd_time(r.window_end) END,
    'rerun_of_run_id', r.rerun_of_run_id, 'remediation_reference', r.remediation_reference);

CREATE FUNCTION dd_outcome_fields(r dd_runs) RETURNS json LANGUAGE sql STABLE AS $$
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

REVOKE ALL ON FUNCTION dd_selected, dd_unresolved, dd_clock, dd_revision_fields, dd_attempt_fields,
    dd_outcome_fields FROM PUBLIC;
