-- Claiming an attempt at a window, or at a part of an audit.
--
-- The attempts at a window's slot are numbered, and only the next one may start, once the one
-- before it has ended. The attempts at a part form one such line across all their slots. So at most
-- one is running, and the one that finished last is also the one that saw those rows last.

-- The run that a job describes. The job's own word counts only for what the job alone knows.
CREATE OR REPLACE FUNCTION dd_run_of(job jsonb) RETURNS dd_runs LANGUAGE plpgsql AS $$
DECLARE
    run dd_runs := jsonb_populate_record(NULL::dd_runs, job->'run');
BEGIN
    run.part_id := coalesce(run.part_id, 0);
    run.window_start := coalesce(run.window_start, '-infinity');
    run.planned_at := coalesce(run.planned_at, now());
    IF run.audit THEN
        run.window_end := coalesce(run.window_end, run.scheduled_for);
    END IF;
    RETURN run;
END $$;

CREATE OR REPLACE FUNCTION dd_has_full_scan(revision dd_checks) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(revision.definition->>'initial_full_scan' IN ('true', 'overlap'), false)
$$;

-- Locks the job's revision, having made sure that the job is what the revision asks for.
CREATE OR REPLACE FUNCTION dd_lock_revision(job jsonb, run dd_runs) RETURNS dd_checks LANGUAGE plpgsql AS $$
DECLARE
    revision dd_checks;
    window_fits boolean;
BEGIN
    SELECT * INTO revision FROM dd_checks WHERE check_id = run.check_id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM dd_refuse('its check_id is not in this backend');
    ELSIF (job->'definition', job->>'config_hash', (job->>'revision')::integer)
        IS DISTINCT FROM (revision.definition, revision.config_hash, revision.revision) THEN
        PERFORM dd_refuse(format('its definition differs from the stored revision %s', revision.revision));
    END IF;

    IF run.audit THEN
        window_fits := run.window_start = '-infinity' AND run.window_end = run.scheduled_for;
    ELSE
        window_fits := run.part_id = 0
            AND run.window_end = run.scheduled_for - dd_seconds(revision.definition->>'window_end_seconds')
            AND (run.window_start = run.scheduled_for - dd_seconds(revision.definition->>'window_start_seconds')
                 OR run.window_start = '-infinity' AND dd_has_full_scan(revision));
    END IF;
    IF window_fits IS NOT TRUE THEN
        PERFORM dd_refuse('its window differs from that of its slot');
    ELSIF run.window_end > clock_timestamp() THEN
        PERFORM dd_refuse('its window ends in the future, after the backend''s clock');
    END IF;
    RETURN revision;
END $$;

-- The attempt that this run would follow, finished or not. All its fields are NULL if there is none.
CREATE OR REPLACE FUNCTION dd_latest_attempt(run dd_runs) RETURNS dd_runs LANGUAGE plpgsql AS $$
DECLARE
    latest dd_runs;
BEGIN
    IF run.audit THEN
        SELECT r.* INTO latest FROM dd_parts p JOIN dd_runs r ON r.run_id = dd_latest_run_id(p)
        WHERE p.check_id = run.check_id AND p.part_id = run.part_id;
    ELSE
        SELECT * INTO latest FROM dd_runs
        WHERE check_id = run.check_id AND scheduled_for = run.scheduled_for AND NOT audit AND part_id = 0
        ORDER BY attempt DESC LIMIT 1;
    END IF;
    RETURN latest;
END $$;

-- Likewise the row of dd_effective_attempts that this run would replace.
CREATE OR REPLACE FUNCTION dd_effective_attempt(run dd_runs) RETURNS dd_effective_attempts LANGUAGE plpgsql AS $$
DECLARE
    effective dd_effective_attempts;
BEGIN
    IF run.audit THEN
        SELECT * INTO effective FROM dd_effective_attempts
        WHERE check_id = run.check_id AND audit AND part_id = run.part_id;
    ELSE
        SELECT * INTO effective FROM dd_effective_attempts
        WHERE check_id = run.check_id AND NOT audit AND part_id = 0 AND scheduled_for = run.scheduled_for;
    END IF;
    RETURN effective;
END $$;

-- An ERROR or a PENDING may always be retried. A FAIL may be if it awaits confirmation, or under
-- retry_failed.
CREATE OR REPLACE FUNCTION dd_may_retry(revision dd_checks, latest dd_runs) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN latest.status IN ('ERROR', 'PENDING')
        OR latest.status = 'FAIL' AND (latest.unconfirmed OR dd_retry_failed(revision) > '0')
           AND NOT EXISTS (SELECT FROM dd_acceptances WHERE run_id = latest.run_id);
END $$;

-- Why the run may not follow the latest attempt, or NULL when it may.
CREATE OR REPLACE FUNCTION dd_obstacle(revision dd_checks, run dd_runs, latest dd_runs, job jsonb)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    part dd_parts;
    is_first boolean;
BEGIN
    IF NOT revision.is_current AND run.trigger <> 'REMEDIATION' THEN
        RETURN format('revision %s was superseded or deactivated', revision.revision);
    END IF;

    IF run.audit THEN
        SELECT * INTO part FROM dd_parts WHERE check_id = run.check_id AND part_id = run.part_id;
        IF NOT FOUND OR part.member->'source_table' IS DISTINCT FROM job->'member'->'source_table' THEN
            RETURN 'the audit no longer has this part';
        END IF;
    ELSIF latest.run_id IS NULL AND dd_has_full_scan(revision) THEN
        -- The first window of such a revision reaches back over all history, and no other does.
        is_first := (SELECT isempty(attempted_slots) FROM dd_coverage_state WHERE check_id = run.check_id);
        IF is_first AND run.window_start <> '-infinity' THEN
            PERFORM dd_refuse('its window differs from that of its slot, which is all history');
        ELSIF NOT is_first AND run.window_start = '-infinity' THEN
            RETURN 'another slot has made the initial full scan';
        END IF;
    END IF;

    RETURN CASE
        WHEN latest.scheduled_for > run.scheduled_for THEN 'a later audit has replaced it'
        WHEN latest.scheduled_for = run.scheduled_for AND latest.attempt >= run.attempt
            THEN format('attempt %s was already claimed', run.attempt)
        WHEN latest.status = 'RUNNING' AND run.audit THEN format('the audit %s is still running', latest.run_id)
        WHEN latest.status = 'RUNNING' THEN format('run %s has claimed the slot', latest.run_id)
        WHEN run.trigger = 'RETRY' AND part.is_due IS NOT TRUE AND NOT dd_may_retry(revision, latest)
            THEN 'the slot no longer needs a retry'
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
    ELSIF run.window_start <> latest.window_start OR latest.last_stamp < coalesce(run.last_stamp, 'infinity') THEN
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
    INSERT INTO dd_runs (run_id, check_id, audit, part_id, scheduled_for, attempt, trigger, window_start,
                         window_end, last_stamp, rerun_of_run_id, remediation_reference, planned_at, asked_at,
                         claimed_by)
    VALUES (run.run_id, run.check_id, run.audit, run.part_id, run.scheduled_for, run.attempt, run.trigger,
            run.window_start, run.window_end, run.last_stamp, run.rerun_of_run_id, run.remediation_reference,
            run.planned_at, run.asked_at, run.claimed_by)
    ON CONFLICT (run_id) DO NOTHING;
    IF NOT FOUND THEN
        PERFORM dd_refuse('its run_id belongs to another attempt');
    END IF;
    IF preflight IS NOT NULL THEN
        INSERT INTO dd_preflights
        VALUES (run.run_id, run.check_id, preflight->>'status', (preflight->>'table_rows')::numeric,
                (preflight->>'row_limit')::numeric, (preflight->>'has_leading_index')::boolean, preflight);
    END IF;
    IF run.audit THEN
        PERFORM dd_begin_part(run, job);
    ELSIF run.attempt = 1 THEN
        UPDATE dd_coverage_state
        SET attempted_slots = attempted_slots
            + tstzmultirange(tstzrange(run.scheduled_for, (job->>'next_slot')::timestamptz))
        WHERE check_id = run.check_id;
    END IF;
END $$;

-- Whether the run is still RUNNING, and as silent as when the planner gave up on it.
CREATE OR REPLACE FUNCTION dd_is_abandoned(suspect uuid, silent_since timestamptz)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM dd_runs
    WHERE run_id = suspect AND status = 'RUNNING' AND last_sign_of_life = silent_since FOR NO KEY UPDATE;
    RETURN FOUND;
END $$;

-- Starts the attempt and returns NULL, or returns why it lost. A retry may overtake the record
-- that retires the dead claim before it, so it retires that claim itself.
CREATE OR REPLACE FUNCTION dd_open(revision dd_checks, run dd_runs, job jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    latest dd_runs := dd_latest_attempt(run);
    obstacle text;
BEGIN
    IF job ? 'replaces' AND latest.status = 'RUNNING' AND latest.run_id::text = job->'replaces'->>'run_id'
        AND dd_is_abandoned(latest.run_id, (job->'replaces'->>'silent_since')::timestamptz) THEN
        PERFORM dd_close(revision, latest.run_id, jsonb_build_object(
            'status', 'ERROR', 'interrupted', true, 'reason', job->'replaces'->'reason'));
        latest.status := 'ERROR';
    END IF;
    obstacle := dd_obstacle(revision, run, latest, job);
    IF obstacle IS NULL THEN
        PERFORM dd_check_succession(run, latest);
        PERFORM dd_insert_run(run, job);
    END IF;
    RETURN obstacle;
END $$;

-- Whether the scheduled audits of the run's plan have had their time. They get a minute for each
-- source, and once a window has become due they get only a few seconds in all.
CREATE OR REPLACE FUNCTION dd_turn_is_over(revision dd_checks, run dd_runs, yield_at timestamptz)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    clock timestamptz := clock_timestamp();
BEGIN
    RETURN EXISTS (
        SELECT FROM dd_runs r JOIN dd_checks c USING (check_id)
        WHERE r.asked_at = run.asked_at AND r.started_at < clock - interval '10s'
          AND (clock >= yield_at OR c.tap_id = revision.tap_id AND r.started_at < clock - interval '1min'));
END $$;

-- `skipped` says why the claim was lost. `covered` says that the part needs no run after all.
CREATE OR REPLACE FUNCTION dd_claim(job jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    run dd_runs := dd_run_of(job);
    revision dd_checks := dd_lock_revision(job, run);
    latest dd_runs;
BEGIN
    IF job ? 'resent' THEN -- the first may have arrived, and only its answer have been lost
        PERFORM FROM dd_runs WHERE run_id = run.run_id AND status = 'RUNNING' AND claimed_by = run.claimed_by;
        IF FOUND THEN
            RETURN '{}';
        END IF;
    END IF;
    IF run.audit THEN
        latest := dd_latest_attempt(run);
        IF job ? 'member' AND NOT EXISTS (
            SELECT FROM dd_parts WHERE check_id = run.check_id AND member->'source_table' = job->'member'->'source_table') THEN
            RETURN json_build_object('skipped', 'the schema no longer has this table', 'covered', true);
        ELSIF job ? 'part' AND NOT EXISTS (
            SELECT FROM dd_parts WHERE check_id = run.check_id AND part_id = run.part_id
              AND span = int8range((job->'part'->>'from')::bigint, (job->'part'->>'to')::bigint)) THEN
            RETURN json_build_object('skipped', 'another run has changed the parts of the audit');
        ELSIF latest.started_at > run.asked_at AND latest.status <> 'RUNNING' THEN
            RETURN json_build_object('skipped', format('run %s has compared it since, and is %s', latest.run_id, latest.status),
                                     'covered', latest.status = 'PASS');
        ELSIF run.trigger IN ('SCHEDULED', 'RETRY') AND dd_turn_is_over(revision, run, (job->>'yield_at')::timestamptz) THEN
            RETURN json_build_object('skipped', 'audits have had their time in this invocation');
        END IF;
    END IF;
    RETURN json_build_object('skipped', dd_open(revision, run, job));
END $$;

CREATE OR REPLACE FUNCTION dd_sign_of_life(run jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
BEGIN
    UPDATE dd_runs SET last_sign_of_life = clock_timestamp()
    WHERE run_id = (run->>'run_id')::uuid AND status = 'RUNNING';
    IF NOT FOUND THEN
        PERFORM dd_refuse('the run is no longer RUNNING');
    END IF;
    RETURN '{}';
END $$;
