-- Recording a result, whether or not its attempt was claimed first.

CREATE FUNCTION dd_check_pass(revision dd_checks, job jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF job->'preflight'->>'status' <> 'PASS' OR job->'outcome' @> '{"interrupted": true}'
        OR jsonb_path_exists(job, '$.outcome.results[*] ? (@.status != "PASS")')
        OR NOT jsonb_path_query_array(job, '$.outcome.results[*] ? (@.status == "PASS").type')
               @> (revision.definition->'checks') THEN
        PERFORM dd_refuse('it says PASS, which its own results do not support');
    END IF;
END $$;

-- Claims and finishes in one step. Returns why the claim was lost, or NULL.
CREATE FUNCTION dd_finish_unclaimed(revision dd_checks, run dd_runs, job jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    obstacle text := dd_open(revision, run, job);
BEGIN
    IF obstacle IS NULL AND (job->'outcome'->>'started_at')::timestamptz < run.window_end THEN
        PERFORM dd_refuse('its scan began before its window had ended');
    ELSIF obstacle IS NULL THEN
        PERFORM dd_close(revision, run.run_id, job->'outcome');
    ELSIF job->'outcome'->>'status' = 'FAIL' AND NOT EXISTS (
        SELECT FROM dd_effective_attempts
        WHERE check_id = run.check_id AND scheduled_for = run.scheduled_for AND status = 'FAIL'
    ) THEN -- drift that the ledger does not know of must not be skipped in silence
        PERFORM dd_refuse(obstacle);
    END IF;
    RETURN obstacle;
END $$;

-- Returns why the result is moot, or NULL when it is stored, now or from before.
CREATE FUNCTION dd_finish_claimed(revision dd_checks, run dd_runs, stored dd_runs, job jsonb)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    silent_since timestamptz := job->'outcome'->>'silent_since';
BEGIN
    IF (stored.check_id, stored.scheduled_for, stored.attempt, stored.trigger, stored.window_start)
        IS DISTINCT FROM (run.check_id, run.scheduled_for, run.attempt, run.trigger, run.window_start) THEN
        PERFORM dd_refuse('its run_id belongs to another attempt');
    ELSIF silent_since IS NOT NULL AND NOT stored.interrupted
        AND NOT dd_is_abandoned(stored.run_id, silent_since) THEN
        RETURN 'the run was not abandoned after all';
    ELSIF stored.status = 'RUNNING' THEN
        PERFORM dd_close(revision, stored.run_id, job->'outcome');
    ELSIF stored.status IS DISTINCT FROM job->'outcome'->>'status' THEN
        PERFORM dd_refuse(format('the attempt has already finished as %s', stored.status));
    END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION dd_finish(job jsonb) RETURNS json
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
    IF FOUND THEN
        skipped := dd_finish_claimed(revision, run, stored, job);
    ELSE
        skipped := dd_finish_unclaimed(revision, run, job);
    END IF;
    RETURN (SELECT json_build_object('skipped', skipped, 'coverage', json_build_object(
                'coverage_status', coverage_status, 'verified_through', dd_time(verified_through),
                'coverage_start', dd_time(coverage_start), 'blocking_run_id', blocking_run_id))
            FROM dd_coverage_state WHERE check_id = run.check_id);
END $$;

REVOKE ALL ON FUNCTION dd_check_pass, dd_finish_unclaimed, dd_finish_claimed, dd_finish FROM PUBLIC;
