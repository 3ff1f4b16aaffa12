-- Recording how an attempt ended, and accepting a FAIL.
--
-- The failures that follow one another at a window's slot, or among a revision's audits, form a
-- series, which a PASS or an acceptance ends. dd_effective_attempts keeps what the planner needs
-- to know of the series: when it began, whether a FAIL awaits its confirmation, and whether
-- anybody has been told.

-- When an ERROR is due again even without retry_failed: at once the first time, then once per
-- fire, five attempts in all. Interrupted attempts say nothing about the table, so they do not count.
CREATE OR REPLACE FUNCTION dd_retry_after(run dd_runs) RETURNS timestamptz LANGUAGE plpgsql AS $$
BEGIN
    IF run.status <> 'ERROR' THEN
        RETURN NULL;
    END IF;
    RETURN (SELECT CASE WHEN run.interrupted THEN '-infinity'
                        WHEN count(*) >= 5 THEN NULL
                        WHEN count(*) FILTER (WHERE status = 'ERROR') = 1 THEN '-infinity'
                        ELSE run.planned_at END
            FROM dd_runs
            WHERE check_id = run.check_id AND scheduled_for = run.scheduled_for AND audit = run.audit
              AND NOT interrupted);
END $$;

-- Whether a FAIL of this run is the first at its slot, and so waits for a second before it is sent.
CREATE FUNCTION dd_needs_confirming(revision dd_checks, run dd_runs, previous dd_effective_attempts)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce((revision.operating->>'confirm_after_seconds')::bigint, 0) > 0
        AND previous.unconfirmed_run_id IS NULL
        AND (previous.confirmed AND previous.scheduled_for = run.scheduled_for) IS NOT TRUE;
END $$;

-- Puts a finished run in the place of the previous effective attempt.
CREATE FUNCTION dd_make_effective(run dd_runs, previous dd_effective_attempts) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    failed boolean := run.status <> 'PASS';
BEGIN
    IF previous.run_id IS NULL THEN
        INSERT INTO dd_effective_attempts (check_id, audit, scheduled_for, run_id, attempt, status,
                                           window_start, window_end)
        VALUES (run.check_id, run.audit, run.scheduled_for, run.run_id, run.attempt, run.status,
                run.window_start, run.window_end);
        IF NOT failed THEN
            RETURN;
        END IF;
    END IF;

    UPDATE dd_effective_attempts
    SET scheduled_for = run.scheduled_for, window_end = run.window_end, run_id = run.run_id,
        attempt = run.attempt, status = run.status, retry_after = dd_retry_after(run), accepted = false,
        failing_since = CASE WHEN failed THEN coalesce(failing_since, run.planned_at) END,
        last_failed_at = CASE WHEN failed THEN run.finished_at END,
        unconfirmed_run_id = CASE WHEN run.unconfirmed THEN run.run_id
                                  WHEN run.status = 'ERROR' THEN unconfirmed_run_id END,
        confirmed = CASE WHEN run.status = 'ERROR' THEN confirmed AND scheduled_for = run.scheduled_for
                         ELSE failed AND NOT run.unconfirmed END,
        announced = failed AND (announced OR NOT run.unconfirmed)
    WHERE check_id = run.check_id AND audit = run.audit
      AND scheduled_for = coalesce(previous.scheduled_for, run.scheduled_for);
END $$;

-- Ends a RUNNING attempt. It is the latest of its kind, since none can start beside it.
CREATE OR REPLACE FUNCTION dd_close(revision dd_checks, closing uuid, outcome jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    run dd_runs;
    previous dd_effective_attempts;
BEGIN
    SELECT * INTO STRICT run FROM dd_runs WHERE run_id = closing;
    previous := dd_effective_attempt(run);

    INSERT INTO dd_results
    SELECT closing, position, result->>'type', result->>'status', result->>'source', result->>'target',
           (result->>'source_seconds')::float8, (result->>'target_seconds')::float8, result->>'error'
    FROM jsonb_array_elements(outcome->'results') WITH ORDINALITY AS listed (result, position);

    -- Of the times that an audit could speak of, the earliest claims the least.
    UPDATE dd_runs
    SET status = outcome->>'status', reason = outcome->>'reason', row_counts = outcome->'rows',
        details = outcome->'details', finished_at = clock_timestamp(),
        interrupted = outcome @> '{"status": "ERROR", "interrupted": true}',
        unconfirmed = outcome->>'status' = 'FAIL' AND dd_needs_confirming(revision, run, previous),
        source_newest = (outcome->>'source_newest')::timestamptz,
        target_newest = (outcome->>'target_newest')::timestamptz,
        reached_through = greatest((outcome->>'target_newest')::timestamptz, (outcome->>'reached_through')::timestamptz),
        as_of = CASE WHEN audit THEN least(started_at, coalesce((outcome->>'started_at')::timestamptz, planned_at),
                                           (outcome->'details'->>'proven_as_of')::timestamptz) END
    WHERE run_id = closing RETURNING * INTO STRICT run;

    IF run.audit THEN
        PERFORM dd_replace_fingerprints(revision, run, previous);
    END IF;
    PERFORM dd_make_effective(run, previous);
    PERFORM dd_update_coverage(revision, run);
END $$;

-- Claims and finishes in one step. Returns why the claim was lost, or NULL.
CREATE OR REPLACE FUNCTION dd_finish_unclaimed(revision dd_checks, run dd_runs, job jsonb)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    began timestamptz := job->'outcome'->>'started_at';
    obstacle text;
BEGIN
    IF run.audit AND began < (dd_latest_attempt(run)).as_of THEN
        obstacle := 'a later audit has replaced it';
    ELSE
        obstacle := dd_open(revision, run, job);
    END IF;

    IF obstacle IS NULL AND began < run.window_end AND NOT run.audit THEN
        PERFORM dd_refuse('its scan began before its window had ended');
    ELSIF obstacle IS NULL THEN
        PERFORM dd_close(revision, run.run_id, job->'outcome');
    ELSIF job->'outcome'->>'status' = 'FAIL' AND (dd_effective_attempt(run)).status IS DISTINCT FROM 'FAIL' THEN
        -- Drift that the backend does not know of must not be skipped in silence.
        PERFORM dd_refuse(obstacle);
    END IF;
    RETURN obstacle;
END $$;

CREATE OR REPLACE FUNCTION dd_finish(job jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    run dd_runs := dd_run_of(job);
    revision dd_checks := dd_lock_revision(job, run);
    stored dd_runs;
    skipped text;
BEGIN
    IF job->'outcome'->>'status' = 'PASS' THEN
        PERFORM dd_check_pass(revision, job);
    END IF;
    SELECT * INTO stored FROM dd_runs WHERE run_id = run.run_id;
    IF NOT FOUND THEN
        skipped := dd_finish_unclaimed(revision, run, job);
    ELSIF stored.audit <> run.audit THEN
        PERFORM dd_refuse('its run_id belongs to another attempt');
    ELSE
        skipped := dd_finish_claimed(revision, run, stored, job);
    END IF;
    RETURN json_build_object('skipped', skipped, 'coverage', dd_coverage_of(revision),
                             'unconfirmed', (SELECT unconfirmed FROM dd_runs WHERE run_id = run.run_id));
END $$;

-- Waives a FAIL, which must be the last word on its window or on the revision's audits.
CREATE FUNCTION dd_waive(revision dd_checks, run dd_runs, acceptance jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    latest dd_runs := dd_latest_attempt(run);
BEGIN
    IF coalesce(btrim(acceptance->>'remediation_reference'), '') = '' THEN
        PERFORM dd_refuse('an acceptance needs a reference');
    ELSIF run.status <> 'FAIL' THEN
        PERFORM dd_refuse(format('it is %s, and only a FAIL can be accepted', run.status));
    ELSIF latest.run_id <> run.run_id THEN
        PERFORM dd_refuse(format('run %s has followed it, and is %s', latest.run_id, latest.status));
    END IF;

    INSERT INTO dd_acceptances (run_id, check_id, remediation_reference, accepted_by)
    VALUES (run.run_id, run.check_id, acceptance->>'remediation_reference', acceptance->>'accepted_by');
    UPDATE dd_effective_attempts
    SET accepted = true, failing_since = NULL, last_failed_at = NULL, unconfirmed_run_id = NULL,
        confirmed = false, announced = false
    WHERE check_id = run.check_id AND audit = run.audit AND scheduled_for = run.scheduled_for;
    PERFORM dd_update_coverage(revision, run);
END $$;

-- Accepting a run a second time changes nothing.
CREATE FUNCTION dd_accept(acceptance jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    wanted uuid := acceptance->>'run_id';
    revision dd_checks;
    run dd_runs;
BEGIN
    SELECT * INTO revision FROM dd_checks
    WHERE check_id = (SELECT check_id FROM dd_runs WHERE run_id = wanted) FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM dd_refuse('it is not in this backend');
    END IF;
    SELECT * INTO STRICT run FROM dd_runs WHERE run_id = wanted;
    IF NOT EXISTS (SELECT FROM dd_acceptances WHERE run_id = wanted) THEN
        PERFORM dd_waive(revision, run, acceptance);
    END IF;
    RETURN json_build_object('coverage', dd_coverage_of(revision));
END $$;

REVOKE ALL ON FUNCTION dd_needs_confirming, dd_make_effective, dd_waive, dd_accept FROM PUBLIC;
