-- Claiming an attempt at a window or an audit.
--
-- The attempts at a window's slot are numbered, and only the next one may start, once the one
-- before it has ended. A revision's audits form one such line across all their slots. So at most
-- one is running, and the one that finished last is also the one that saw the table last.

-- The run that a job describes. The job's own word counts only for what the job alone knows.
CREATE OR REPLACE FUNCTION dd_run_of(job jsonb) RETURNS dd_runs LANGUAGE plpgsql AS $$
DECLARE
    run dd_runs := jsonb_populate_record(NULL::dd_runs, job->'run');
BEGIN
    run.audit := coalesce(run.audit, false);
    run.window_start := coalesce(run.window_start, '-infinity');
    run.planned_at := coalesce(run.planned_at, now());
    IF run.audit THEN
        run.window_end := coalesce(run.window_end, run.scheduled_for);
    END IF;
    RETURN run;
END $$;

CREATE FUNCTION dd_has_full_scan(revision dd_checks) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN coalesce(revision.definition->>'initial_full_scan' IN ('true', 'overlap'), false);

-- Whether the run's window is the one that its slot has under the revision.
CREATE FUNCTION dd_window_fits(revision dd_checks, run dd_runs) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    starts bigint := revision.definition->>'window_start_seconds';
    ends bigint := coalesce(revision.definition->>'window_end_seconds', '0');
BEGIN
    IF run.audit THEN
        RETURN run.window_start = '-infinity' AND run.window_end = run.scheduled_for;
    END IF;
    RETURN run.window_end = run.scheduled_for - make_interval(secs => ends)
        AND (run.window_start = run.scheduled_for - make_interval(secs => starts)
             OR run.window_start = '-infinity' AND dd_has_full_scan(revision));
END $$;

-- Locks the job's revision, having made sure that the job is what the revision asks for.
CREATE OR REPLACE FUNCTION dd_lock_revision(job jsonb, run dd_runs) RETURNS dd_checks LANGUAGE plpgsql AS $$
DECLARE
    revision dd_checks;
BEGIN
    SELECT * INTO revision FROM dd_checks WHERE check_id = run.check_id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM dd_refuse('its check_id is not in this backend');
    ELSIF (job->'definition', job->>'config_hash', (job->>'revision')::integer)
        IS DISTINCT FROM (revision.definition, revision.config_hash, revision.revision) THEN
        PERFORM dd_refuse(format('its definition differs from the stored revision %s', revision.revision));
    ELSIF dd_window_fits(revision, run) IS NOT TRUE THEN
        PERFORM dd_refuse('its window differs from that of its slot');
    ELSIF run.window_end > clock_timestamp() THEN
        PERFORM dd_refuse('its window ends in the future, after the backend''s clock');
    END IF;
    RETURN revision;
END $$;

-- The attempt that this run would follow, finished or not. All its fields are NULL if there is none.
CREATE FUNCTION dd_latest_attempt(run dd_runs) RETURNS dd_runs LANGUAGE plpgsql AS $$
DECLARE
    latest dd_runs;
BEGIN
    IF run.audit THEN
        SELECT * INTO latest FROM dd_runs WHERE check_id = run.check_id AND audit
        ORDER BY scheduled_for DESC, attempt DESC LIMIT 1;
    ELSE
        SELECT * INTO latest FROM dd_runs WHERE check_id = run.check_id AND scheduled_for = run.scheduled_for AND NOT audit
        ORDER BY attempt DESC LIMIT 1;
    END IF;
    RETURN latest;
END $$;

-- Likewise the row of dd_effective_attempts that this run would replace.
CREATE FUNCTION dd_effective_attempt(run dd_runs) RETURNS dd_effective_attempts LANGUAGE plpgsql AS $$
DECLARE
    effective dd_effective_attempts;
BEGIN
    IF run.audit THEN
        SELECT * INTO effective FROM dd_effective_attempts WHERE check_id = run.check_id AND audit;
    ELSE
        SELECT * INTO effective FROM dd_effective_attempts
        WHERE check_id = run.check_id AND NOT audit AND scheduled_for = run.scheduled_for;
    END IF;
    RETURN effective;
END $$;

-- An ERROR may always be retried. A FAIL may be if it awaits confirmation, or under retry_failed.
CREATE FUNCTION dd_may_retry(revision dd_checks, latest dd_runs) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN latest.status = 'ERROR'
        OR latest.status = 'FAIL' AND (latest.unconfirmed OR revision.operating ? 'retry_failed_seconds')
           AND NOT EXISTS (SELECT FROM dd_acceptances WHERE run_id = latest.run_id);
END $$;

-- Why the run may not follow the latest attempt, or NULL when it may.
CREATE OR REPLACE FUNCTION dd_obstacle(revision dd_checks, run dd_runs, latest dd_runs)
RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE
        WHEN NOT revision.is_current AND run.trigger <> 'REMEDIATION'
            THEN format('revision %s was superseded or deactivated', revision.revision)
        WHEN latest.scheduled_for > run.scheduled_for THEN 'a later audit has replaced it'
        WHEN latest.scheduled_for = run.scheduled_for AND latest.attempt >= run.attempt
            THEN format('attempt %s was already claimed', run.attempt)
        WHEN latest.status = 'RUNNING' AND run.audit THEN format('the audit %s is still running', latest.run_id)
        WHEN latest.status = 'RUNNING' THEN format('run %s has claimed the slot', latest.run_id)
        WHEN run.trigger = 'RETRY' AND NOT dd_may_retry(revision, latest) THEN 'the slot no longer needs a retry'
    END;
END $$;

-- Refuses a run that no planner would have made.
CREATE OR REPLACE FUNCTION dd_check_succession(run dd_runs, latest dd_runs) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    next_attempt integer := CASE WHEN latest.scheduled_for = run.scheduled_for THEN latest.attempt + 1 ELSE 1 END;
BEGIN
    IF run.attempt <> next_attempt
        OR run.trigger = 'SCHEDULED' AND run.attempt > 1 OR run.trigger = 'RETRY' AND run.attempt = 1 THEN
        PERFORM dd_refuse(format('a %s attempt %s is not next at its slot', run.trigger, run.attempt));
    ELSIF run.window_start <> latest.window_start THEN
        PERFORM dd_refuse('its window differs from that of its slot');
    ELSIF run.trigger = 'REMEDIATION' THEN
        PERFORM FROM dd_runs
        WHERE run_id = run.rerun_of_run_id AND check_id = run.check_id AND status IN ('FAIL', 'ERROR')
          AND audit = run.audit AND (audit OR scheduled_for = run.scheduled_for);
        IF NOT FOUND OR coalesce(btrim(run.remediation_reference), '') = '' THEN
            PERFORM dd_refuse('a remediation needs a reference and a failed run of the same slot');
        END IF;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION dd_insert_run(run dd_runs, job jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    preflight jsonb := job->'preflight';
BEGIN
    INSERT INTO dd_runs (run_id, check_id, audit, scheduled_for, attempt, trigger, window_start, window_end,
                         rerun_of_run_id, remediation_reference, planned_at, claimed_by)
    VALUES (run.run_id, run.check_id, run.audit, run.scheduled_for, run.attempt, run.trigger, run.window_start,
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
    IF run.attempt = 1 AND NOT run.audit THEN
        UPDATE dd_coverage_state
        SET attempted_slots = attempted_slots
            + tstzmultirange(tstzrange(run.scheduled_for, (job->>'next_slot')::timestamptz))
        WHERE check_id = run.check_id;
    END IF;
END $$;

-- Starts the attempt and returns NULL, or returns why it lost. A retry may overtake the record
-- that retires the dead claim before it, so it retires that claim itself.
CREATE OR REPLACE FUNCTION dd_open(revision dd_checks, run dd_runs, job jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    latest dd_runs := dd_latest_attempt(run);
    obstacle text;
BEGIN
    IF latest.status = 'RUNNING' AND latest.run_id::text = job->'replaces'->>'run_id'
        AND dd_is_abandoned(latest.run_id, (job->'replaces'->>'silent_since')::timestamptz) THEN
        PERFORM dd_close(revision, latest.run_id, jsonb_build_object(
            'status', 'ERROR', 'interrupted', true, 'reason', job->'replaces'->'reason'));
        latest.status := 'ERROR';
    END IF;

    obstacle := dd_obstacle(revision, run, latest);
    IF obstacle IS NULL AND latest.run_id IS NULL AND NOT run.audit AND dd_has_full_scan(revision) THEN
        obstacle := dd_full_scan_obstacle(run);
    END IF;
    IF obstacle IS NULL THEN
        PERFORM dd_check_succession(run, latest);
        PERFORM dd_insert_run(run, job);
    END IF;
    RETURN obstacle;
END $$;

REVOKE ALL ON FUNCTION dd_has_full_scan, dd_window_fits, dd_latest_attempt, dd_effective_attempt, dd_may_retry
    FROM PUBLIC;
