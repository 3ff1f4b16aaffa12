-- Coverage, and the gate that it makes. The caller holds the lock on the revision's row.
--
-- Three things close the gate.
--   1. The watermark is short of the latest window. It is the earlier of the first gap between
--      windows and the start of the first unresolved one, where a window is unresolved unless it
--      passed or its FAIL was accepted. A check with no windows takes it from its audits.
--   2. The revision's latest audit is unresolved.
--   3. An earlier revision of the same lineage has an unresolved window or audit, and no audit
--      has passed since.
-- dd_coverage_state holds the first two. The third depends on rows that other revisions' locks
-- guard, so dd_current_coverage works it out when it is read.

-- Extends the unbroken stretch over the windows that arrived ahead of it.
CREATE OR REPLACE FUNCTION dd_unbroken_through(revision dd_checks, reach timestamptz)
RETURNS timestamptz LANGUAGE plpgsql AS $$
DECLARE
    start_offset interval := make_interval(secs => (revision.definition->>'window_start_seconds')::bigint);
    further timestamptz;
BEGIN
    LOOP
        SELECT window_end INTO further FROM dd_effective_attempts
        WHERE check_id = revision.check_id AND NOT audit AND scheduled_for <= reach + start_offset
        ORDER BY scheduled_for DESC LIMIT 1;
        EXIT WHEN further IS NULL OR further <= reach;
        reach := further;
    END LOOP;
    RETURN reach;
END $$;

-- The state with the watermark of a check that has windows.
CREATE FUNCTION dd_cover_by_windows(revision dd_checks, state dd_coverage_state, run dd_runs)
RETURNS dd_coverage_state LANGUAGE plpgsql AS $$
DECLARE
    unresolved_from timestamptz;
BEGIN
    IF NOT run.audit THEN
        state := dd_observe(revision, state, run);
    END IF;
    IF NOT run.audit AND run.window_start = '-infinity' THEN
        state.overlap_start := run.details->>'overlap_start';
    END IF;
    SELECT run_id, window_start INTO state.blocking_run_id, unresolved_from
    FROM dd_effective_attempts
    WHERE check_id = run.check_id AND NOT audit AND status <> 'PASS' AND NOT accepted
      AND window_start <= state.unbroken_through
    ORDER BY window_start LIMIT 1;
    state.verified_through := coalesce(unresolved_from, state.unbroken_through);
    RETURN state;
END $$;

-- The same for a check that has only audits. With a timestamp, an audit excuses the rows that
-- changed within the grace before it began, so it proves nothing of that time.
CREATE FUNCTION dd_cover_by_audits(revision dd_checks, state dd_coverage_state, run dd_runs, resolved boolean)
RETURNS dd_coverage_state LANGUAGE plpgsql AS $$
DECLARE
    grace bigint := greatest(0, (revision.definition->>'grace_seconds')::bigint,
                             (revision.definition->>'window_end_seconds')::bigint);
BEGIN
    state.coverage_start := '-infinity';
    state.observed_through := run.as_of;
    state.blocking_run_id := NULL;
    IF revision.definition ? 'timestamp_column' THEN
        state.observed_through := run.as_of - make_interval(secs => grace);
    END IF;
    state.verified_through := CASE WHEN resolved THEN state.observed_through
                                   ELSE coalesce(state.verified_through, '-infinity') END;
    RETURN state;
END $$;

CREATE FUNCTION dd_store_coverage(was dd_coverage_state, state dd_coverage_state, cause uuid)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE dd_coverage_state
    SET coverage_status = state.coverage_status, coverage_start = state.coverage_start,
        verified_through = state.verified_through, blocking_run_id = state.blocking_run_id,
        verified_at = state.verified_at, unbroken_through = state.unbroken_through,
        observed_through = state.observed_through, audit_passed_at = state.audit_passed_at,
        overlap_start = state.overlap_start, replica_note = state.replica_note
    WHERE check_id = state.check_id;

    IF (state.coverage_status, state.coverage_start, state.verified_through, state.blocking_run_id)
        IS DISTINCT FROM (was.coverage_status, was.coverage_start, was.verified_through, was.blocking_run_id)
    THEN
        INSERT INTO dd_coverage_events (check_id, run_id, previous_status, previous_verified_through,
                                        coverage_status, coverage_start, verified_through, blocking_run_id)
        VALUES (state.check_id, cause, was.coverage_status, was.verified_through,
                state.coverage_status, state.coverage_start, state.verified_through, state.blocking_run_id);
    END IF;
END $$;

-- Brings the state up to date with a run that has just become effective, or has been accepted.
CREATE OR REPLACE FUNCTION dd_update_coverage(revision dd_checks, run dd_runs) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    was dd_coverage_state;
    state dd_coverage_state;
    failed_audit uuid := (SELECT run_id FROM dd_effective_attempts
                          WHERE check_id = run.check_id AND audit AND status <> 'PASS' AND NOT accepted);
BEGIN
    SELECT * INTO STRICT was FROM dd_coverage_state WHERE check_id = run.check_id;
    IF revision.definition ? 'frequency' THEN
        state := dd_cover_by_windows(revision, was, run);
    ELSE
        state := dd_cover_by_audits(revision, was, run, failed_audit IS NULL);
    END IF;
    IF NOT revision.verifies_rows THEN
        state.verified_through := state.coverage_start;
    END IF;

    state.blocking_run_id := coalesce(state.blocking_run_id, failed_audit);
    state.coverage_status := CASE
        WHEN failed_audit IS NOT NULL THEN 'BLOCKED'
        WHEN state.observed_through IS NULL THEN 'PENDING'
        WHEN state.verified_through = state.observed_through THEN 'CONTIGUOUS'
        ELSE 'BLOCKED' END;
    state.verified_at := CASE
        WHEN state.verified_through IS NOT DISTINCT FROM state.coverage_start THEN NULL
        WHEN state.verified_through = was.verified_through THEN coalesce(was.verified_at, clock_timestamp())
        ELSE clock_timestamp() END;
    IF run.audit AND run.status = 'PASS' THEN
        state.audit_passed_at := least(run.started_at, (run.details->>'proven_as_of')::timestamptz);
    END IF;
    IF run.status <> 'ERROR' THEN
        state.replica_note := run.details->>'replica_note';
    END IF;
    PERFORM dd_store_coverage(was, state, run.run_id);
END $$;

-- The unresolved attempts of earlier revisions that still hold a current revision's gate closed.
CREATE VIEW dd_inherited_failures AS
SELECT heir.check_id AS heir_id, earlier.check_id, earlier.revision, failed.run_id, failed.audit,
       failed.scheduled_for, failed.last_failed_at
FROM dd_checks heir
JOIN dd_checks earlier ON earlier.lineage_id = heir.lineage_id AND NOT earlier.is_current
CROSS JOIN LATERAL (
    SELECT coalesce(max(audit_passed_at), '-infinity') AS at
    FROM dd_checks JOIN dd_coverage_state USING (check_id) WHERE lineage_id = heir.lineage_id
) cleared
JOIN dd_effective_attempts failed ON failed.check_id = earlier.check_id AND failed.last_failed_at > cleared.at
WHERE heir.is_current;

CREATE OR REPLACE VIEW dd_current_coverage AS
SELECT c.full_check_name,
       coalesce(s.overlap_start, s.coverage_start) AS coverage_start,
       greatest(s.overlap_start, s.verified_through) AS verified_through,
       CASE WHEN s.coverage_status = 'CONTIGUOUS' AND inherited.run_id IS NOT NULL THEN 'BLOCKED'
            ELSE s.coverage_status END AS coverage_status,
       coalesce(s.blocking_run_id, inherited.run_id) AS blocking_run_id,
       s.verified_at, s.observed_through,
       (SELECT status FROM dd_runs WHERE run_id = coalesce(s.blocking_run_id, inherited.run_id)) AS blocking_status,
       c.verifies_rows, c.target_id, c.tap_id, c.check_id, c.revision,
       audit.as_of AS audited_at, audit.status AS audit_status, audit.run_id AS audit_run_id,
       (SELECT count(*) FROM dd_effective_attempts
        WHERE check_id = c.check_id AND NOT audit AND status <> 'PASS' AND NOT accepted)
       + (SELECT count(*) FROM dd_inherited_failures WHERE heir_id = c.check_id AND NOT audit) AS unresolved,
       (SELECT count(*) FROM dd_checks JOIN dd_acceptances USING (check_id)
        WHERE full_check_name = c.full_check_name) AS accepted,
       inherited.revision AS inherited_from, s.replica_note
FROM dd_checks c
JOIN dd_coverage_state s USING (check_id)
LEFT JOIN LATERAL (
    SELECT run_id, revision FROM dd_inherited_failures WHERE heir_id = c.check_id ORDER BY last_failed_at LIMIT 1
) inherited ON true
LEFT JOIN LATERAL (
    SELECT r.run_id, r.as_of, r.status FROM dd_effective_attempts e JOIN dd_runs r USING (run_id)
    WHERE e.check_id = c.check_id AND e.audit LIMIT 1
) audit ON true
WHERE c.is_current;

CREATE OR REPLACE VIEW dd_remediation_history AS
SELECT c.full_check_name, failed.run_id AS failed_run_id, failed.status AS failed_status,
       failed.window_start, failed.window_end, remedy.status AS remediation_status,
       remedy.remediation_reference, remedy.status = 'PASS' AS recovered,
       remedy.run_id AS remediation_run_id, remedy.attempt AS remediation_attempt,
       remedy.finished_at AS remediation_finished_at, failed.finished_at AS failed_at,
       failed.reason AS failed_reason, failed.scheduled_for, c.check_id, c.revision, failed.audit
FROM dd_runs remedy
JOIN dd_runs failed ON failed.run_id = remedy.rerun_of_run_id
JOIN dd_checks c ON c.check_id = failed.check_id;

-- The `coverage` field of a record. A run of a retired revision gets the gate of the current one
-- of its lineage, which is the gate that it bears on; failing that, its own revision's state.
CREATE FUNCTION dd_coverage_of(revision dd_checks) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    heir uuid := (SELECT check_id FROM dd_checks WHERE lineage_id = revision.lineage_id AND is_current);
    gate record;
BEGIN
    SELECT coverage_status, verified_through, coverage_start, blocking_run_id INTO gate
    FROM dd_current_coverage WHERE check_id = heir;
    IF NOT FOUND THEN
        SELECT coverage_status, verified_through, coverage_start, blocking_run_id INTO gate
        FROM dd_coverage_state WHERE check_id = revision.check_id;
    END IF;
    RETURN json_build_object('coverage_status', gate.coverage_status,
                             'verified_through', dd_time(gate.verified_through),
                             'coverage_start', dd_time(gate.coverage_start),
                             'blocking_run_id', gate.blocking_run_id);
END $$;

REVOKE ALL ON FUNCTION dd_cover_by_windows, dd_cover_by_audits, dd_store_coverage, dd_coverage_of FROM PUBLIC;
