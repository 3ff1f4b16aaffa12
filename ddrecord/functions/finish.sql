-- Recording how an attempt ended, and accepting a FAIL.
--
-- dd_effective_attempts holds the last word on each window and each part. The failures that follow
-- one another there form a series, which a pass or an acceptance ends. The row keeps what the
-- planner needs to know of the series: when it began, whether a FAIL awaits its confirmation, and
-- whether anybody has been told.
--
-- A PENDING is no word either way, so it replaces none. But it may show that the differences of an
-- earlier PENDING have all caught up. It then counts as a pass, as of that earlier run.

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
              AND part_id = run.part_id AND NOT interrupted AND status <> 'PENDING');
END $$;

-- Whether a FAIL of this run is the first at its slot, and so waits for a second before it is sent.
CREATE OR REPLACE FUNCTION dd_needs_confirming(revision dd_checks, run dd_runs, previous dd_effective_attempts)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN dd_seconds(revision.operating->>'confirm_after_seconds') > '0'
        AND previous.unconfirmed_run_id IS NULL
        AND (previous.confirmed AND previous.scheduled_for = run.scheduled_for) IS NOT TRUE;
END $$;

-- Puts a finished run in the place of the previous effective attempt.
CREATE OR REPLACE FUNCTION dd_make_effective(run dd_runs, previous dd_effective_attempts, passes boolean, kept uuid)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    slot timestamptz := coalesce(previous.scheduled_for, run.scheduled_for);
    failed boolean := run.status IN ('FAIL', 'ERROR');
    verdict text := CASE WHEN passes THEN 'PASS' ELSE run.status END;
    -- A window that has passed needs no other run, but a part's next audit may prove a later time.
    waits_since timestamptz := CASE
        WHEN verdict = 'PENDING' THEN coalesce(previous.pending_since, run.as_of)
        WHEN run.status = 'PENDING' AND run.audit THEN (run.details->>'proven_as_of')::timestamptz + interval '1 microsecond'
        WHEN run.status = 'ERROR' THEN previous.pending_since END;
BEGIN
    IF previous.run_id IS NULL THEN
        INSERT INTO dd_effective_attempts (check_id, audit, part_id, scheduled_for, run_id, attempt, status,
                                           window_start, window_end, pending_since, fingerprints)
        VALUES (run.check_id, run.audit, run.part_id, run.scheduled_for, run.run_id, run.attempt, verdict,
                run.window_start, run.window_end, waits_since, kept);
        IF NOT failed THEN
            RETURN;
        END IF;
    ELSIF verdict = 'PENDING' AND previous.status <> 'PENDING' THEN
        UPDATE dd_effective_attempts SET pending_since = waits_since, fingerprints = kept, retry_after = NULL
        WHERE check_id = run.check_id AND audit = run.audit AND part_id = run.part_id AND scheduled_for = slot;
        RETURN;
    END IF;

    UPDATE dd_effective_attempts
    SET scheduled_for = run.scheduled_for, window_end = run.window_end, run_id = run.run_id,
        attempt = run.attempt, status = verdict, retry_after = dd_retry_after(run), accepted = false,
        pending_since = waits_since, fingerprints = kept,
        failing_since = CASE WHEN failed THEN coalesce(failing_since, run.planned_at) END,
        last_failed_at = CASE WHEN failed THEN run.finished_at END,
        unconfirmed_run_id = CASE WHEN run.unconfirmed THEN run.run_id
                                  WHEN run.status = 'ERROR' THEN unconfirmed_run_id END,
        confirmed = CASE WHEN run.status = 'ERROR' THEN confirmed AND scheduled_for = run.scheduled_for
                         ELSE failed AND NOT run.unconfirmed END,
        announced = failed AND (announced OR NOT run.unconfirmed)
    WHERE check_id = run.check_id AND audit = run.audit AND part_id = run.part_id AND scheduled_for = slot;
END $$;

-- Notes which servers answered, and returns the time from which a run may have read today's databases.
CREATE OR REPLACE FUNCTION dd_note_servers(run dd_runs, began timestamptz, outcome jsonb)
RETURNS timestamptz LANGUAGE plpgsql AS $$
DECLARE
    known record;
    source text := outcome->>'source_server';
    target text := outcome->>'target_server';
BEGIN
    SELECT source_server, target_server, moved_at INTO STRICT known FROM dd_coverage_state WHERE check_id = run.check_id;
    source := coalesce(source, known.source_server);
    target := coalesce(target, known.target_server);
    IF (source, target) IS DISTINCT FROM (known.source_server, known.target_server) THEN
        UPDATE dd_coverage_state SET source_server = source, target_server = target WHERE check_id = run.check_id;
    END IF;
    IF source <> known.source_server OR target <> known.target_server THEN
        PERFORM dd_move(run.check_id, began);
        known.moved_at := greatest(known.moved_at, began);
    END IF;
    RETURN coalesce(known.moved_at, '-infinity');
END $$;

-- Ends a RUNNING attempt. It is the latest of its line, since none can start beside it.
CREATE OR REPLACE FUNCTION dd_close(revision dd_checks, closing uuid, outcome jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    verdict text := outcome->>'status';
    extras jsonb := outcome->'details';
    proof timestamptz := extras->>'proven_as_of';
    run dd_runs;
    previous dd_effective_attempts;
    began timestamptz;
    counts boolean; -- what it found holds for today's table
    passes boolean;
    busy double precision; -- for how many seconds the source was
BEGIN
    SELECT * INTO STRICT run FROM dd_runs WHERE run_id = closing;
    began := least(run.started_at, (outcome->>'started_at')::timestamptz);
    counts := began >= dd_note_servers(run, began, outcome);
    IF run.audit AND verdict <> 'ERROR' AND NOT dd_fit_part(run, extras->'member', outcome->'part') THEN
        counts := false;
    ELSIF run.audit AND verdict = 'ERROR' THEN -- it stands against the whole part, wherever it broke off
        extras := coalesce(extras - 'part', '{}') || coalesce((
            SELECT dd_part_fields(p) - 'part_id' - CASE WHEN axis IS NULL THEN 'part' ELSE '' END FROM dd_parts p
            WHERE check_id = run.check_id AND part_id = run.part_id), '{}');
    END IF;
    previous := dd_effective_attempt(run);

    -- A FAIL or a move since then has begun the series of PENDING runs afresh, which voids the proof.
    IF verdict = 'PENDING' AND (proof >= previous.pending_since) IS NOT TRUE THEN
        proof := NULL;
        extras := extras - 'proven_as_of';
    END IF;
    passes := verdict = 'PASS' OR verdict = 'PENDING' AND proof IS NOT NULL;

    INSERT INTO dd_results
    SELECT closing, position, result->>'type', result->>'status', result->>'source', result->>'target',
           (result->>'source_seconds')::float8, (result->>'target_seconds')::float8, result->>'error'
    FROM jsonb_array_elements(outcome->'results') WITH ORDINALITY AS listed (result, position);

    -- Of the times that a run could speak of, the earliest claims the least. A result that waited
    -- in the spool has been sent already.
    UPDATE dd_runs
    SET status = verdict, reason = outcome->>'reason', row_counts = outcome->'rows',
        details = extras, finished_at = clock_timestamp(),
        interrupted = outcome @> '{"status": "ERROR", "interrupted": true}',
        unconfirmed = verdict = 'FAIL' AND NOT outcome ? 'late' AND dd_needs_confirming(revision, run, previous),
        source_newest = (outcome->>'source_newest')::timestamptz,
        target_newest = (outcome->>'target_newest')::timestamptz,
        reached_through = greatest((outcome->>'target_newest')::timestamptz, (outcome->>'reached_through')::timestamptz),
        as_of = CASE WHEN audit OR verdict = 'PENDING' THEN least(
            started_at, coalesce((outcome->>'started_at')::timestamptz, planned_at),
            CASE WHEN verdict = 'PASS' THEN proof END) END
    WHERE run_id = closing RETURNING * INTO STRICT run;

    IF run.audit THEN
        SELECT coalesce((outcome->>'busy_seconds')::float8, max(source_seconds), 0) INTO busy
        FROM dd_results WHERE run_id = closing;
        UPDATE dd_parts
        SET run_id = closing, is_due = NOT counts OR is_due AND run.status = 'ERROR',
            source_seconds = source_seconds + busy,
            proven_at = CASE WHEN NOT counts THEN NULL WHEN passes THEN least(run.as_of, proof) ELSE proven_at END,
            passed_at = CASE WHEN NOT counts THEN NULL WHEN passes THEN least(run.started_at, proof) ELSE passed_at END
        WHERE check_id = run.check_id AND part_id = run.part_id;
        IF NOT FOUND THEN -- an ERROR, in a part that is gone
            RETURN;
        END IF;
        PERFORM dd_sum_up_parts(run.check_id);
    END IF;
    PERFORM dd_make_effective(run, previous, passes, dd_fingerprints_to_keep(run, previous, passes));
    IF previous.fingerprints IS NOT NULL OR EXISTS (SELECT FROM dd_fingerprints WHERE run_id = closing) THEN
        PERFORM dd_sweep_fingerprints(run.check_id);
    END IF;
    PERFORM dd_update_coverage(revision, run, passes);
END $$;

-- Claims and finishes in one step. Returns why the claim was lost, or NULL.
CREATE OR REPLACE FUNCTION dd_finish_unclaimed(revision dd_checks, run dd_runs, job jsonb)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    began timestamptz := job->'outcome'->>'started_at';
    obstacle text;
BEGIN
    IF job->'outcome' ? 'in_doubt' THEN
        RETURN 'its claim never arrived';
    ELSIF run.audit AND began < (dd_latest_attempt(run)).as_of THEN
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

-- Returns why the result is moot, or NULL when it is stored, now or from before.
CREATE OR REPLACE FUNCTION dd_finish_claimed(revision dd_checks, run dd_runs, stored dd_runs, job jsonb)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    silent_since timestamptz := job->'outcome'->>'silent_since';
BEGIN
    IF (stored.check_id, stored.audit, stored.part_id, stored.scheduled_for, stored.attempt, stored.trigger,
        stored.window_start, stored.last_stamp)
        IS DISTINCT FROM (run.check_id, run.audit, run.part_id, run.scheduled_for, run.attempt, run.trigger,
                          run.window_start, run.last_stamp) THEN
        PERFORM dd_refuse('its run_id belongs to another attempt');
    ELSIF silent_since IS NOT NULL AND NOT stored.interrupted
        AND NOT dd_is_abandoned(stored.run_id, silent_since) THEN
        RETURN 'the run was not abandoned after all';
    ELSIF job->'outcome' ? 'in_doubt' AND (stored.status <> 'RUNNING' OR stored.claimed_by <> job->'outcome'->>'in_doubt') THEN
        RETURN 'its claim never arrived';
    ELSIF stored.status = 'RUNNING' THEN
        PERFORM dd_close(revision, stored.run_id, job->'outcome');
    ELSIF stored.status IS DISTINCT FROM job->'outcome'->>'status' THEN
        PERFORM dd_refuse(format('the attempt has already finished as %s', stored.status));
    END IF;
    RETURN NULL;
END $$;

-- What ddalert needs to know of a check's failures, in any of its revisions, as it is about to change.
CREATE OR REPLACE FUNCTION dd_failures_before(revision dd_checks) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    was_failing boolean := EXISTS (
        SELECT FROM dd_effective_attempts WHERE check_id = revision.check_id AND failing_since IS NOT NULL);
BEGIN
    IF NOT was_failing AND revision.revision > 1 THEN
        was_failing := EXISTS (SELECT FROM dd_inherited_failures WHERE heir_id = revision.check_id);
    END IF;
    RETURN jsonb_build_object('was_failing', was_failing, 'tap_failing', was_failing AND dd_tap_is_failing(revision));
END $$;

-- Whether another check of the same tap has an unresolved failure.
CREATE OR REPLACE FUNCTION dd_tap_is_failing(ran dd_checks) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (SELECT FROM dd_unresolved(jsonb_build_object('tap', ran.tap_id)) JOIN dd_checks c USING (check_id)
                   WHERE c.full_check_name <> ran.full_check_name);
END $$;

-- `others_fail` says that another part of the audit is in a failure that has been sent.
CREATE OR REPLACE FUNCTION dd_finish(job jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    run dd_runs := dd_run_of(job);
    revision dd_checks := dd_lock_revision(job, run);
    stored dd_runs;
    skipped text;
    answer jsonb := dd_failures_before(revision);
BEGIN
    IF job->'outcome'->>'status' = 'PASS' AND (
        job->'preflight'->>'status' <> 'PASS' OR job->'outcome' @> '{"interrupted": true}'
        OR jsonb_path_exists(job, '$.outcome.results[*] ? (@.status != "PASS")')
        OR NOT jsonb_path_query_array(job, '$.outcome.results[*].type') @> (revision.definition->'checks'))
        OR job->'outcome'->>'status' = 'PENDING'
           AND jsonb_path_exists(job, '$.outcome.results[*] ? (@.status != "PASS" && @.status != "PENDING")') THEN
        PERFORM dd_refuse(format('it says %s, which its own results do not support', job->'outcome'->>'status'));
    END IF;

    SELECT * INTO stored FROM dd_runs WHERE run_id = run.run_id;
    IF FOUND THEN
        skipped := dd_finish_claimed(revision, run, stored, job);
    ELSE
        skipped := dd_finish_unclaimed(revision, run, job);
    END IF;

    SELECT * INTO stored FROM dd_runs WHERE run_id = run.run_id;
    answer := answer || jsonb_build_object('unconfirmed', stored.unconfirmed, 'proves', stored.details ? 'proven_as_of');
    IF stored.status IN ('FAIL', 'ERROR') THEN
        answer := answer || jsonb_build_object('tap_failing', dd_tap_is_failing(revision));
    END IF;
    IF run.audit THEN
        answer := answer || jsonb_build_object('left_over', dd_left_over(run), 'others_fail', EXISTS (
            SELECT FROM dd_effective_attempts WHERE check_id = run.check_id AND audit AND part_id <> run.part_id AND announced));
    END IF;
    RETURN answer || jsonb_build_object('skipped', skipped, 'coverage', dd_coverage_of(revision));
END $$;

-- Waives a FAIL, which must be the last word on its window or its part. Doing so again changes nothing.
CREATE OR REPLACE FUNCTION dd_accept(acceptance jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    wanted uuid := acceptance->>'run_id';
    revision dd_checks;
    run dd_runs;
    latest dd_runs;
    compared jsonb;
    answer jsonb;
BEGIN
    SELECT * INTO revision FROM dd_checks
    WHERE check_id = (SELECT check_id FROM dd_runs WHERE run_id = wanted) FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM dd_refuse('it is not in this backend');
    ELSIF EXISTS (SELECT FROM dd_acceptances WHERE run_id = wanted) THEN
        RETURN dd_failures_before(revision) || jsonb_build_object('coverage', dd_coverage_of(revision));
    END IF;

    answer := dd_failures_before(revision);
    SELECT * INTO STRICT run FROM dd_runs WHERE run_id = wanted;
    latest := dd_latest_attempt(run);
    compared := nullif(coalesce(run.details->'part', '{}') - 'rows', '{}');
    IF coalesce(btrim(acceptance->>'remediation_reference'), '') = '' THEN
        PERFORM dd_refuse('an acceptance needs a reference');
    ELSIF run.status <> 'FAIL' THEN
        PERFORM dd_refuse(format('it is %s, and only a FAIL can be accepted', run.status));
    END IF;

    -- The pieces that were left over from its part share its FAIL. A part that has been joined with
    -- others holds rows that the run never read, so that one is not proven, but due.
    WITH waived AS (
        UPDATE dd_effective_attempts
        SET accepted = true, failing_since = NULL, last_failed_at = NULL, unconfirmed_run_id = NULL,
            confirmed = false, announced = false
        WHERE check_id = run.check_id AND audit = run.audit AND scheduled_for = run.scheduled_for AND run_id = wanted
          AND status <> 'PASS' AND NOT accepted
        RETURNING part_id
    ), proven AS (
        UPDATE dd_parts p
        SET (proven_at, is_due) = (
            SELECT CASE WHEN holds THEN run.as_of END, p.is_due OR NOT holds
            FROM dd_coverage_state s, coalesce(
                run.started_at >= coalesce(s.moved_at, '-infinity')
                AND (compared IS NULL OR p.axis = compared->>'axis'
                     AND p.span <@ int8range((compared->>'from')::bigint, (compared->>'to')::bigint)), false) holds
            WHERE s.check_id = run.check_id)
        WHERE run.audit AND p.check_id = run.check_id AND p.part_id IN (TABLE waived)
    )
    INSERT INTO dd_acceptances (run_id, check_id, remediation_reference, accepted_by)
    SELECT wanted, run.check_id, acceptance->>'remediation_reference', acceptance->>'accepted_by' FROM waived LIMIT 1;
    IF NOT FOUND OR latest.status = 'RUNNING' THEN
        PERFORM dd_refuse(format('run %s has followed it, and is %s', latest.run_id, latest.status));
    END IF;
    PERFORM dd_sum_up_parts(run.check_id);
    PERFORM dd_update_coverage(revision, run, true);
    RETURN answer || jsonb_build_object('coverage', dd_coverage_of(revision));
END $$;
