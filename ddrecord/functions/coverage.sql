-- Coverage: how far a revision's windows and audits have proven its copy.
--
-- The watermark goes from the start of the first window through the windows that passed or were
-- accepted. It stops where none did, and at the start of one that is unresolved, which is one whose
-- last word is a FAIL or an ERROR. A check with no windows takes its watermark from its audits.
-- None of this depends on the order of arrival, or reads more than the state and an index entry.
--
-- The status is BLOCKED by an unresolved window or part, or by a gap between windows. Failures of
-- earlier revisions block too, but other revisions' locks guard those, so they are added on reading.
-- ddplan/gate.c makes the gate of this, with what depends on the clock.

-- The state with the watermark of a check that has windows.
CREATE OR REPLACE FUNCTION dd_cover_by_windows(state dd_coverage_state, run dd_runs, resolved boolean)
RETURNS dd_coverage_state LANGUAGE plpgsql AS $$
DECLARE
    span tstzmultirange;
    unresolved_from timestamptz;
BEGIN
    IF NOT run.audit THEN
        span := tstzmultirange(tstzrange(run.window_start, run.window_end));
        state.observed := state.observed + span;
        state.passed := CASE WHEN resolved THEN state.passed + span ELSE state.passed END;
        IF run.window_start = '-infinity' THEN
            state.overlap_start := run.details->>'overlap_start';
        END IF;
    END IF;
    state.coverage_start := lower(state.observed);
    state.observed_through := upper(state.observed);
    state.unbroken_through := (SELECT upper(unbroken) FROM unnest(state.observed) unbroken LIMIT 1);

    SELECT run_id, window_start INTO state.blocking_run_id, unresolved_from
    FROM dd_effective_attempts
    WHERE check_id = state.check_id AND NOT audit AND status <> 'PASS' AND NOT accepted AND status <> 'PENDING'
      AND window_start <= state.unbroken_through
    ORDER BY window_start LIMIT 1;
    state.verified_through := least(unresolved_from, coalesce(
        (SELECT upper(unbroken) FROM unnest(state.passed) unbroken WHERE lower(unbroken) = state.coverage_start LIMIT 1),
        state.coverage_start));

    state.coverage_status := CASE
        WHEN state.blocking_run_id IS NOT NULL OR state.unbroken_through < state.observed_through THEN 'BLOCKED'
        WHEN state.verified_through > state.coverage_start THEN 'CONTIGUOUS'
        ELSE 'PENDING' END;
    RETURN state;
END $$;

-- The same for a check that has only audits. With a timestamp, an audit excuses the rows that
-- changed within the allowance before it began, so it proves nothing of that time.
CREATE OR REPLACE FUNCTION dd_cover_by_audits(revision dd_checks, state dd_coverage_state, run dd_runs)
RETURNS dd_coverage_state LANGUAGE plpgsql AS $$
DECLARE
    excused interval := CASE WHEN revision.definition ? 'timestamp_column' THEN dd_allowance(revision) ELSE '0' END;
BEGIN
    state.coverage_start := '-infinity';
    state.verified_through := coalesce(state.proven_at - excused, state.verified_through, '-infinity');
    state.observed_through := greatest(coalesce(run.as_of - excused, state.observed_through), state.proven_at - excused);
    state.blocking_run_id := NULL;
    state.coverage_status := CASE WHEN state.proven_at IS NULL THEN 'PENDING' ELSE 'CONTIGUOUS' END;
    RETURN state;
END $$;

-- The state with what the run saw of the timestamps. A window has compared none past its end. An
-- audit need not have compared them all, so it only gives the windows a first one to go by.
CREATE OR REPLACE FUNCTION dd_note_stamps(revision dd_checks, state dd_coverage_state, run dd_runs)
RETURNS dd_coverage_state LANGUAGE plpgsql AS $$
BEGIN
    IF run.reached_through >= coalesce(state.reached_through, '-infinity') THEN
        state.reached_through := run.reached_through;
        state.target_newest := run.target_newest;
    END IF;
    IF run.status = 'ERROR' OR run.source_newest IS NULL THEN
        RETURN state;
    ELSIF run.audit THEN
        state.last_stamp := coalesce(state.last_stamp, least(run.source_newest, run.as_of - dd_allowance(revision)));
    ELSE
        state.last_stamp := greatest(state.last_stamp, least(run.source_newest, run.window_end));
    END IF;
    RETURN state;
END $$;

-- Brings the state up to date with a run that has just finished or been accepted. With NULL for the
-- run, brings it up to date with the parts.
CREATE OR REPLACE FUNCTION dd_update_coverage(revision dd_checks, run dd_runs, resolved boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    was dd_coverage_state;
    state dd_coverage_state;
    failed_audit uuid := (
        SELECT run_id FROM dd_effective_attempts
        WHERE check_id = revision.check_id AND audit AND status <> 'PASS' AND NOT accepted AND status <> 'PENDING'
        ORDER BY status = 'FAIL' DESC, part_id LIMIT 1);
BEGIN
    SELECT * INTO STRICT was FROM dd_coverage_state WHERE check_id = revision.check_id;
    state := dd_note_stamps(revision, was, run);
    IF revision.definition ? 'frequency' THEN
        state := dd_cover_by_windows(state, run, resolved);
    ELSE
        state := dd_cover_by_audits(revision, state, run);
    END IF;
    IF NOT revision.verifies_rows AND state.coverage_start IS NOT NULL THEN
        state.verified_through := state.coverage_start;
        state.coverage_status := 'BLOCKED';
    END IF;
    IF failed_audit IS NOT NULL THEN
        state.blocking_run_id := coalesce(state.blocking_run_id, failed_audit);
        state.coverage_status := 'BLOCKED';
    END IF;

    UPDATE dd_coverage_state
    SET coverage_status = state.coverage_status, coverage_start = state.coverage_start,
        verified_through = state.verified_through, blocking_run_id = state.blocking_run_id,
        observed = state.observed, passed = state.passed, unbroken_through = state.unbroken_through,
        observed_through = state.observed_through, overlap_start = state.overlap_start,
        last_stamp = state.last_stamp, reached_through = state.reached_through, target_newest = state.target_newest,
        replica_note = CASE WHEN run.status <> 'ERROR' THEN run.details->>'replica_note' ELSE replica_note END,
        verified_at = CASE WHEN state.verified_through IS NOT DISTINCT FROM state.coverage_start THEN NULL
                           WHEN state.verified_through = was.verified_through THEN coalesce(verified_at, clock_timestamp())
                           ELSE clock_timestamp() END
    WHERE check_id = revision.check_id;

    IF (state.coverage_status, state.coverage_start, state.verified_through, state.blocking_run_id)
        IS DISTINCT FROM (was.coverage_status, was.coverage_start, was.verified_through, was.blocking_run_id)
    THEN
        INSERT INTO dd_coverage_events (check_id, run_id, previous_status, previous_verified_through,
                                        coverage_status, coverage_start, verified_through, blocking_run_id)
        VALUES (revision.check_id, run.run_id, was.coverage_status, was.verified_through,
                state.coverage_status, state.coverage_start, state.verified_through, state.blocking_run_id);
    END IF;
END $$;

-- The `coverage` field of a record. A run of a retired revision gets that of the current one, which
-- is the gate that it bears on; failing that, its own revision's.
CREATE OR REPLACE FUNCTION dd_coverage_of(ran dd_checks) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    heir uuid := ran.check_id;
    inherited uuid;
BEGIN
    IF NOT ran.is_current THEN
        heir := coalesce((SELECT check_id FROM dd_checks WHERE full_check_name = ran.full_check_name AND is_current), heir);
    END IF;
    IF ran.revision > 1 OR NOT ran.is_current THEN
        inherited := (SELECT run_id FROM dd_inherited_failures WHERE heir_id = heir ORDER BY last_failed_at LIMIT 1);
    END IF;
    RETURN (SELECT jsonb_build_object(
                'coverage_status', CASE WHEN coverage_status = 'CONTIGUOUS' AND inherited IS NOT NULL THEN 'BLOCKED'
                                        ELSE coverage_status END,
                'verified_through', dd_time(greatest(overlap_start, verified_through)),
                'coverage_start', dd_time(coalesce(overlap_start, coverage_start)),
                'blocking_run_id', coalesce(blocking_run_id, inherited))
            FROM dd_coverage_state WHERE check_id = heir);
END $$;

-- Whether somebody has been told of a failure that blocks this revision, be it its own or inherited.
CREATE OR REPLACE FUNCTION dd_failure_is_told(blocked uuid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM dd_effective_attempts WHERE check_id = blocked AND failing_since IS NOT NULL AND announced)
        OR EXISTS (SELECT FROM dd_inherited_failures i JOIN dd_effective_attempts e USING (check_id, run_id)
                   WHERE heir_id = blocked AND e.failing_since IS NOT NULL AND announced);
END $$;

-- Notes that somebody is told of a gate that closed with no FAIL, or that it opened again. Returns
-- whether that is news. It is not if runs have moved the proof on since ddplan judged the gate.
CREATE OR REPLACE FUNCTION dd_announce_gate(gate jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    IF gate @> '{"ok": true}' THEN
        DELETE FROM dd_announced_gates WHERE full_check_name = gate->>'check';
    ELSIF EXISTS (
        SELECT FROM dd_current_coverage WHERE full_check_name = gate->>'check' AND (
            dd_failure_is_told(check_id) OR dd_time(proven_at) IS DISTINCT FROM gate->>'proven_at'
            OR dd_time(verified_through) IS DISTINCT FROM gate->>'verified_through' AND NOT gate ? 'beyond_windows')) THEN
        RETURN 'false';
    ELSE
        INSERT INTO dd_announced_gates VALUES (gate->>'check') ON CONFLICT DO NOTHING;
    END IF;
    RETURN to_json(FOUND OR gate ? 'resent');
END $$;
