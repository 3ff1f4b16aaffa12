-- Claiming and finishing. The application role writes only through the SECURITY DEFINER functions.
-- An error with SQLSTATE DD001 is a refusal, worded for the user.

CREATE FUNCTION dd_refuse(why text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE USING ERRCODE = 'DD001', MESSAGE = why;
END $$;

-- The run that a job describes. The job's own word counts only for what the job alone knows.
CREATE FUNCTION dd_run_of(job jsonb) RETURNS dd_runs LANGUAGE plpgsql AS $$
DECLARE
    run dd_runs := jsonb_populate_record(NULL::dd_runs, job->'run');
BEGIN
    run.window_start := coalesce(run.window_start, '-infinity');
    run.planned_at := coalesce(run.planned_at, now());
    RETURN run;
END $$;

-- Locks the job's revision, having made sure that the job is what the revision asks for.
CREATE FUNCTION dd_lock_revision(job jsonb, run dd_runs) RETURNS dd_checks LANGUAGE plpgsql AS $$
DECLARE
    revision dd_checks;
    starts bigint := job->'definition'->>'window_start_seconds';
    ends bigint := coalesce(job->'definition'->>'window_end_seconds', '0');
BEGIN
    SELECT * INTO revision FROM dd_checks WHERE check_id = run.check_id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM dd_refuse('its check_id is not in this backend');
    ELSIF (job->'definition', job->>'config_hash', (job->>'revision')::integer)
        IS DISTINCT FROM (revision.definition, revision.config_hash, revision.revision) THEN
        PERFORM dd_refuse(format('its definition differs from the stored revision %s', revision.revision));
    ELSIF run.window_end IS DISTINCT FROM run.scheduled_for - make_interval(secs => ends)
        OR NOT (run.window_start = run.scheduled_for - make_interval(secs => starts)
                OR run.window_start = '-infinity' AND revision.definition @> '{"initial_full_scan": true}') THEN
        PERFORM dd_refuse('its window differs from that of its slot');
    ELSIF run.window_end > clock_timestamp() THEN
        PERFORM dd_refuse('its window ends in the future, after the backend''s clock');
    END IF;
    RETURN revision;
END $$;

-- See retry_after. Interrupted attempts say nothing about the window, so they do not count.
CREATE FUNCTION dd_retry_after(run dd_runs) RETURNS timestamptz LANGUAGE plpgsql AS $$
BEGIN
    IF run.status <> 'ERROR' THEN
        RETURN NULL;
    END IF;
    RETURN (SELECT CASE WHEN run.interrupted THEN '-infinity'
                        WHEN count(*) >= 5 THEN NULL
                        WHEN count(*) FILTER (WHERE status = 'ERROR') = 1 THEN '-infinity'
                        ELSE run.planned_at END
            FROM dd_runs
            WHERE check_id = run.check_id AND scheduled_for = run.scheduled_for AND NOT interrupted);
END $$;

-- Ends a RUNNING attempt. It is its slot's highest, since none can start beside it.
CREATE FUNCTION dd_close(revision dd_checks, closing uuid, outcome jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    run dd_runs;
BEGIN
    INSERT INTO dd_results
    SELECT closing, position, result->>'type', result->>'status', result->>'source', result->>'target',
           (result->>'source_seconds')::float8, (result->>'target_seconds')::float8, result->>'error'
    FROM jsonb_array_elements(outcome->'results') WITH ORDINALITY AS listed (result, position);

    UPDATE dd_runs
    SET status = outcome->>'status', reason = outcome->>'reason', row_counts = outcome->'rows',
        interrupted = outcome @> '{"status": "ERROR", "interrupted": true}', finished_at = clock_timestamp()
    WHERE run_id = closing RETURNING * INTO STRICT run;

    INSERT INTO dd_effective_attempts
    VALUES (run.check_id, run.scheduled_for, run.run_id, run.attempt, run.status, run.window_start,
            run.window_end, dd_retry_after(run))
    ON CONFLICT (check_id, scheduled_for) DO UPDATE
    SET run_id = excluded.run_id, attempt = excluded.attempt, status = excluded.status,
        retry_after = excluded.retry_after;

    PERFORM dd_update_coverage(revision, run);
END $$;

-- Whether the run is still RUNNING, and as silent as when the planner gave up on it.
CREATE FUNCTION dd_is_abandoned(suspect uuid, silent_since timestamptz) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM dd_runs
    WHERE run_id = suspect AND status = 'RUNNING' AND last_sign_of_life = silent_since FOR NO KEY UPDATE;
    RETURN FOUND;
END $$;

-- Why the run may not follow the slot's latest attempt, or NULL when it may.
CREATE FUNCTION dd_obstacle(revision dd_checks, run dd_runs, latest dd_runs) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE
        WHEN NOT revision.is_current AND run.trigger <> 'REMEDIATION'
            THEN format('revision %s was superseded or deactivated', revision.revision)
        WHEN latest.attempt >= run.attempt THEN format('attempt %s was already claimed', run.attempt)
        WHEN latest.status = 'RUNNING' THEN format('run %s has claimed the slot', latest.run_id)
        WHEN run.trigger = 'RETRY' AND latest.status <> 'ERROR' THEN 'the slot no longer needs a retry'
    END;
END $$;

-- As dd_obstacle: the first window of such a revision reaches back over all history, and no other.
CREATE FUNCTION dd_full_scan_obstacle(run dd_runs) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    is_first boolean := (SELECT isempty(attempted_slots) FROM dd_coverage_state WHERE check_id = run.check_id);
BEGIN
    IF is_first AND run.window_start <> '-infinity' THEN
        PERFORM dd_refuse('its window differs from that of its slot, which is all history');
    END IF;
    RETURN CASE WHEN NOT is_first AND run.window_start = '-infinity'
        THEN 'another slot has made the initial full scan' END;
END $$;

CREATE FUNCTION dd_check_succession(run dd_runs, latest dd_runs) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF run.attempt <> coalesce(latest.attempt, 0) + 1
        OR run.trigger = 'SCHEDULED' AND run.attempt > 1 OR run.trigger = 'RETRY' AND run.attempt = 1 THEN
        PERFORM dd_refuse(format('a %s attempt %s is not next at its slot', run.trigger, run.attempt));
    ELSIF run.window_start <> latest.window_start THEN
        PERFORM dd_refuse('its window differs from that of its slot');
    ELSIF run.trigger = 'REMEDIATION' THEN
        PERFORM FROM dd_runs
        WHERE run_id = run.rerun_of_run_id AND check_id = run.check_id
          AND scheduled_for = run.scheduled_for AND status IN ('FAIL', 'ERROR');
        IF NOT FOUND OR coalesce(btrim(run.remediation_reference), '') = '' THEN
            PERFORM dd_refuse('a remediation needs a reference and a failed run of the same slot');
        END IF;
    END IF;
END $$;

CREATE FUNCTION dd_insert_run(run dd_runs, job jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    preflight jsonb := job->'preflight';
BEGIN
    INSERT INTO dd_runs (run_id, check_id, scheduled_for, attempt, trigger, window_start, window_end,
                         rerun_of_run_id, remediation_reference, planned_at, claimed_by)
    VALUES (run.run_id, run.check_id, run.scheduled_for, run.attempt, run.trigger, run.window_start,
            run.window_end, run.rerun_of_run_id, run.remediation_reference, run.planned_at, run.claimed_by)
    ON CONFLICT (run_id) DO NOTHING;
    IF NOT FOUND THEN
        PERFORM dd_refuse('its run_id belongs to another attempt');
    END IF;
    IF preflight IS NOT NULL THEN
        INSERT INTO dd_preflights
        VALUES (run.run_id, run.check_id, preflight->>'status', (preflight->>'table_rows')::numeric,
                (preflight->>'row_limit')::numeric, (preflight->>'has_leading_index')::boolean, preflight);
    END IF;
    IF run.attempt = 1 THEN
        UPDATE dd_coverage_state
        SET attempted_slots = attempted_slots
            + tstzmultirange(tstzrange(run.scheduled_for, (job->>'next_slot')::timestamptz))
        WHERE check_id = run.check_id;
    END IF;
END $$;

-- Starts the attempt and returns NULL, or returns why it lost. A retry may overtake the record
-- that retires the dead claim before it, so it retires that claim itself.
CREATE FUNCTION dd_open(revision dd_checks, run dd_runs, job jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    latest dd_runs;
    obstacle text;
BEGIN
    SELECT * INTO latest FROM dd_runs
    WHERE check_id = run.check_id AND scheduled_for = run.scheduled_for ORDER BY attempt DESC LIMIT 1;
    IF latest.status = 'RUNNING' AND latest.run_id::text = job->'replaces'->>'run_id'
        AND dd_is_abandoned(latest.run_id, (job->'replaces'->>'silent_since')::timestamptz) THEN
        PERFORM dd_close(revision, latest.run_id, jsonb_build_object(
            'status', 'ERROR', 'interrupted', true, 'reason', job->'replaces'->'reason'));
        latest.status := 'ERROR';
    END IF;

    obstacle := dd_obstacle(revision, run, latest);
    IF obstacle IS NULL AND latest.run_id IS NULL AND revision.definition @> '{"initial_full_scan": true}' THEN
        obstacle := dd_full_scan_obstacle(run);
    END IF;
    IF obstacle IS NULL THEN
        PERFORM dd_check_succession(run, latest);
        PERFORM dd_insert_run(run, job);
    END IF;
    RETURN obstacle;
END $$;

CREATE FUNCTION dd_claim(job jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    run dd_runs := dd_run_of(job);
BEGIN
    RETURN json_build_object('skipped', dd_open(dd_lock_revision(job, run), run, job));
END $$;

CREATE FUNCTION dd_sign_of_life(run jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    UPDATE dd_runs SET last_sign_of_life = clock_timestamp()
    WHERE run_id = (run->>'run_id')::uuid AND status = 'RUNNING';
    IF NOT FOUND THEN
        PERFORM dd_refuse('the run is no longer RUNNING');
    END IF;
    RETURN '{}';
END $$;

REVOKE ALL ON FUNCTION dd_refuse, dd_run_of, dd_lock_revision, dd_retry_after, dd_close, dd_is_abandoned,
    dd_obstacle, dd_full_scan_obstacle, dd_check_succession, dd_insert_run, dd_open, dd_claim,
    dd_sign_of_life FROM PUBLIC;
