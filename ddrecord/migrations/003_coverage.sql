-- Coverage. The caller holds the lock on the revision's row.
--
-- The watermark is the earlier of two points: the first gap between windows of any status, and the
-- start of the first unresolved window. Before both, every instant lies in a window that passed.
-- Neither depends on the order of arrival, and each is found through an index.

-- Extends the unbroken stretch over the windows that arrived ahead of it.
CREATE FUNCTION dd_unbroken_through(revision dd_checks, reach timestamptz)
RETURNS timestamptz LANGUAGE plpgsql AS $$
DECLARE
    start_offset interval := make_interval(secs => (revision.definition->>'window_start_seconds')::bigint);
    further timestamptz;
BEGIN
    LOOP
        SELECT window_end INTO further FROM dd_effective_attempts
        WHERE check_id = revision.check_id AND scheduled_for <= reach + start_offset
        ORDER BY scheduled_for DESC LIMIT 1;
        EXIT WHEN further IS NULL OR further <= reach;
        reach := further;
    END LOOP;
    RETURN reach;
END $$;

-- The state with the run's window among those observed.
CREATE FUNCTION dd_observe(revision dd_checks, state dd_coverage_state, run dd_runs)
RETURNS dd_coverage_state LANGUAGE plpgsql AS $$
BEGIN
    IF state.coverage_start IS NULL OR run.window_end < state.coverage_start THEN
        state.unbroken_through := run.window_end;
    ELSIF run.window_start <= state.unbroken_through THEN
        state.unbroken_through := greatest(state.unbroken_through, run.window_end);
    END IF;
    state.coverage_start := least(state.coverage_start, run.window_start);
    state.observed_through := greatest(state.observed_through, run.window_end);
    IF state.unbroken_through < state.observed_through THEN
        state.unbroken_through := dd_unbroken_through(revision, state.unbroken_through);
    END IF;
    RETURN state;
END $$;

-- Brings the state up to date with a run that has just become its slot's effective attempt.
CREATE FUNCTION dd_update_coverage(revision dd_checks, run dd_runs) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    was dd_coverage_state;
    state dd_coverage_state;
    unresolved_from timestamptz;
BEGIN
    SELECT * INTO STRICT was FROM dd_coverage_state WHERE check_id = run.check_id;
    state := dd_observe(revision, was, run);

    SELECT run_id, window_start INTO state.blocking_run_id, unresolved_from
    FROM dd_effective_attempts
    WHERE check_id = run.check_id AND status <> 'PASS' AND window_start <= state.unbroken_through
    ORDER BY window_start LIMIT 1;

    state.verified_through := CASE WHEN revision.verifies_rows
        THEN coalesce(unresolved_from, state.unbroken_through) ELSE state.coverage_start END;
    state.coverage_status := CASE WHEN state.verified_through = state.observed_through
        THEN 'CONTIGUOUS' ELSE 'BLOCKED' END;
    state.verified_at := CASE
        WHEN state.verified_through = state.coverage_start THEN NULL
        WHEN state.verified_through = was.verified_through THEN coalesce(was.verified_at, run.finished_at)
        ELSE run.finished_at END;

    UPDATE dd_coverage_state
    SET coverage_status = state.coverage_status, coverage_start = state.coverage_start,
        verified_through = state.verified_through, blocking_run_id = state.blocking_run_id,
        verified_at = state.verified_at, unbroken_through = state.unbroken_through,
        observed_through = state.observed_through
    WHERE check_id = run.check_id;

    IF (state.coverage_status, state.coverage_start, state.verified_through, state.blocking_run_id)
        IS DISTINCT FROM (was.coverage_status, was.coverage_start, was.verified_through, was.blocking_run_id)
    THEN
        INSERT INTO dd_coverage_events (check_id, run_id, previous_status, previous_verified_through,
                                        coverage_status, coverage_start, verified_through, blocking_run_id)
        VALUES (run.check_id, run.run_id, was.coverage_status, was.verified_through,
                state.coverage_status, state.coverage_start, state.verified_through, state.blocking_run_id);
    END IF;
END $$;

REVOKE ALL ON FUNCTION dd_unbroken_through, dd_observe, dd_update_coverage FROM PUBLIC;
