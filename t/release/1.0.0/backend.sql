SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.dd_checks (
    check_id uuid DEFAULT gen_random_uuid() NOT NULL,
    full_check_name text NOT NULL COLLATE pg_catalog."C",
    revision integer NOT NULL,
    target_id text NOT NULL,
    tap_id text NOT NULL,
    config_hash text NOT NULL,
    definition jsonb NOT NULL,
    verifies_rows boolean NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    retired_at timestamp with time zone,
    is_current boolean GENERATED ALWAYS AS ((retired_at IS NULL)) STORED NOT NULL,
    CONSTRAINT dd_checks_revision_check CHECK ((revision >= 1))
);
ALTER TABLE public.dd_checks OWNER TO owner;
CREATE FUNCTION public.dd_check_pass(revision public.dd_checks, job jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $_$
BEGIN
    IF job->'preflight'->>'status' <> 'PASS' OR job->'outcome' @> '{"interrupted": true}'
        OR jsonb_path_exists(job, '$.outcome.results[*] ? (@.status != "PASS")')
        OR NOT jsonb_path_query_array(job, '$.outcome.results[*] ? (@.status == "PASS").type')
               @> (revision.definition->'checks') THEN
        PERFORM dd_refuse('it says PASS, which its own results do not support');
    END IF;
END $_$;
ALTER FUNCTION public.dd_check_pass(revision public.dd_checks, job jsonb) OWNER TO owner;
CREATE TABLE public.dd_runs (
    run_id uuid NOT NULL,
    check_id uuid NOT NULL,
    scheduled_for timestamp with time zone NOT NULL,
    attempt integer NOT NULL,
    trigger text NOT NULL,
    window_start timestamp with time zone NOT NULL,
    window_end timestamp with time zone NOT NULL,
    rerun_of_run_id uuid,
    remediation_reference text,
    planned_at timestamp with time zone NOT NULL,
    claimed_by text NOT NULL,
    started_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    last_sign_of_life timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    finished_at timestamp with time zone,
    status text DEFAULT 'RUNNING'::text NOT NULL,
    reason text,
    interrupted boolean DEFAULT false NOT NULL,
    row_counts jsonb,
    CONSTRAINT dd_runs_attempt_check CHECK ((attempt >= 1)),
    CONSTRAINT dd_runs_check CHECK ((window_start < window_end)),
    CONSTRAINT dd_runs_check1 CHECK (((status = 'RUNNING'::text) = (finished_at IS NULL))),
    CONSTRAINT dd_runs_status_check CHECK ((status = ANY (ARRAY['RUNNING'::text, 'PASS'::text, 'FAIL'::text, 'ERROR'::text]))),
    CONSTRAINT dd_runs_trigger_check CHECK ((trigger = ANY (ARRAY['SCHEDULED'::text, 'RETRY'::text, 'MANUAL'::text, 'REMEDIATION'::text])))
);
ALTER TABLE public.dd_runs OWNER TO owner;
CREATE FUNCTION public.dd_check_succession(run public.dd_runs, latest public.dd_runs) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_check_succession(run public.dd_runs, latest public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_claim(job jsonb) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'public', 'pg_temp'
    AS $$
DECLARE
    run dd_runs := dd_run_of(job);
BEGIN
    RETURN json_build_object('skipped', dd_open(dd_lock_revision(job, run), run, job));
END $$;
ALTER FUNCTION public.dd_claim(job jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_close(revision public.dd_checks, closing uuid, outcome jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_close(revision public.dd_checks, closing uuid, outcome jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_finish(job jsonb) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'public', 'pg_temp'
    AS $$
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
ALTER FUNCTION public.dd_finish(job jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_finish_claimed(revision public.dd_checks, run public.dd_runs, stored public.dd_runs, job jsonb) RETURNS text
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_finish_claimed(revision public.dd_checks, run public.dd_runs, stored public.dd_runs, job jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_finish_unclaimed(revision public.dd_checks, run public.dd_runs, job jsonb) RETURNS text
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_finish_unclaimed(revision public.dd_checks, run public.dd_runs, job jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_full_scan_obstacle(run public.dd_runs) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
    is_first boolean := (SELECT isempty(attempted_slots) FROM dd_coverage_state WHERE check_id = run.check_id);
BEGIN
    IF is_first AND run.window_start <> '-infinity' THEN
        PERFORM dd_refuse('its window differs from that of its slot, which is all history');
    END IF;
    RETURN CASE WHEN NOT is_first AND run.window_start = '-infinity'
        THEN 'another slot has made the initial full scan' END;
END $$;
ALTER FUNCTION public.dd_full_scan_obstacle(run public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_import(project jsonb) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'public', 'pg_temp'
    AS $$
DECLARE
    wanted jsonb := project->'checks';
    only_tap text := project->'scope'->>'tap';
    only_target text := project->'scope'->>'target';
    retired json;
    added bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('ddtools'), hashtext('import'));
    WITH ended AS (
        UPDATE dd_checks SET retired_at = clock_timestamp()
        WHERE is_current AND tap_id = coalesce(only_tap, tap_id) AND target_id = coalesce(only_target, target_id)
          AND wanted->full_check_name IS DISTINCT FROM
              jsonb_build_object('config_hash', config_hash, 'definition', definition)
        RETURNING check_id, full_check_name, revision
    )
    SELECT coalesce(json_agg(json_build_object(
               'check', full_check_name, 'revision', revision, 'superseded', wanted ? full_check_name,
               'blocked', coverage_status = 'BLOCKED') ORDER BY full_check_name), '[]')
    INTO retired FROM ended JOIN dd_coverage_state USING (check_id);
    WITH begun AS (
        INSERT INTO dd_checks (full_check_name, revision, target_id, tap_id, config_hash, definition, verifies_rows)
        SELECT name, coalesce(latest.revision, 0) + 1, item->'definition'->>'target_id',
               item->'definition'->>'tap_id', item->>'config_hash', item->'definition',
               NOT item->'definition'->'checks' <@ '["schema_compatibility"]'
        FROM jsonb_each(wanted) AS listed (name, item)
        LEFT JOIN (SELECT full_check_name, max(revision) AS revision, bool_or(is_current) AS is_current
                   FROM dd_checks GROUP BY full_check_name) latest ON latest.full_check_name = name
        WHERE latest.is_current IS NOT TRUE
        RETURNING check_id
    )
    INSERT INTO dd_coverage_state (check_id) SELECT check_id FROM begun;
    GET DIAGNOSTICS added = ROW_COUNT;
    RETURN json_build_object('added', added, 'retired', retired);
END $$;
ALTER FUNCTION public.dd_import(project jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_insert_run(run public.dd_runs, job jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_insert_run(run public.dd_runs, job jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_is_abandoned(suspect uuid, silent_since timestamp with time zone) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM FROM dd_runs
    WHERE run_id = suspect AND status = 'RUNNING' AND last_sign_of_life = silent_since FOR NO KEY UPDATE;
    RETURN FOUND;
END $$;
ALTER FUNCTION public.dd_is_abandoned(suspect uuid, silent_since timestamp with time zone) OWNER TO owner;
CREATE FUNCTION public.dd_is_finished(run uuid) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN (SELECT status <> 'RUNNING' FROM public.dd_runs WHERE run_id = run);
END $$;
ALTER FUNCTION public.dd_is_finished(run uuid) OWNER TO owner;
CREATE FUNCTION public.dd_lock_revision(job jsonb, run public.dd_runs) RETURNS public.dd_checks
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_lock_revision(job jsonb, run public.dd_runs) OWNER TO owner;
CREATE TABLE public.dd_coverage_state (
    check_id uuid NOT NULL,
    coverage_status text DEFAULT 'PENDING'::text NOT NULL,
    coverage_start timestamp with time zone,
    verified_through timestamp with time zone,
    blocking_run_id uuid,
    verified_at timestamp with time zone,
    unbroken_through timestamp with time zone,
    observed_through timestamp with time zone,
    attempted_slots tstzmultirange DEFAULT '{}'::tstzmultirange NOT NULL,
    CONSTRAINT dd_coverage_state_coverage_status_check CHECK ((coverage_status = ANY (ARRAY['PENDING'::text, 'CONTIGUOUS'::text, 'BLOCKED'::text])))
)
WITH (fillfactor='50');
ALTER TABLE public.dd_coverage_state OWNER TO owner;
CREATE FUNCTION public.dd_observe(revision public.dd_checks, state public.dd_coverage_state, run public.dd_runs) RETURNS public.dd_coverage_state
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_observe(revision public.dd_checks, state public.dd_coverage_state, run public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_obstacle(revision public.dd_checks, run public.dd_runs, latest public.dd_runs) RETURNS text
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN CASE
        WHEN NOT revision.is_current AND run.trigger <> 'REMEDIATION'
            THEN format('revision %s was superseded or deactivated', revision.revision)
        WHEN latest.attempt >= run.attempt THEN format('attempt %s was already claimed', run.attempt)
        WHEN latest.status = 'RUNNING' THEN format('run %s has claimed the slot', latest.run_id)
        WHEN run.trigger = 'RETRY' AND latest.status <> 'ERROR' THEN 'the slot no longer needs a retry'
    END;
END $$;
ALTER FUNCTION public.dd_obstacle(revision public.dd_checks, run public.dd_runs, latest public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_open(revision public.dd_checks, run public.dd_runs, job jsonb) RETURNS text
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_open(revision public.dd_checks, run public.dd_runs, job jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_refuse(why text) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE USING ERRCODE = 'DD001', MESSAGE = why;
END $$;
ALTER FUNCTION public.dd_refuse(why text) OWNER TO owner;
CREATE FUNCTION public.dd_refuse_edit() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE 'history is immutable: % on % is refused', TG_OP, TG_TABLE_NAME
        USING ERRCODE = 'insufficient_privilege';
END $$;
ALTER FUNCTION public.dd_refuse_edit() OWNER TO owner;
CREATE FUNCTION public.dd_retry_after(run public.dd_runs) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_retry_after(run public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_run_of(job jsonb) RETURNS public.dd_runs
    LANGUAGE plpgsql
    AS $$
DECLARE
    run dd_runs := jsonb_populate_record(NULL::dd_runs, job->'run');
BEGIN
    run.window_start := coalesce(run.window_start, '-infinity');
    run.planned_at := coalesce(run.planned_at, now());
    RETURN run;
END $$;
ALTER FUNCTION public.dd_run_of(job jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_sign_of_life(run jsonb) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'public', 'pg_temp'
    AS $$
BEGIN
    UPDATE dd_runs SET last_sign_of_life = clock_timestamp()
    WHERE run_id = (run->>'run_id')::uuid AND status = 'RUNNING';
    IF NOT FOUND THEN
        PERFORM dd_refuse('the run is no longer RUNNING');
    END IF;
    RETURN '{}';
END $$;
ALTER FUNCTION public.dd_sign_of_life(run jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_time(instant timestamp with time zone) RETURNS text
    LANGUAGE sql STABLE
    RETURN (rtrim(rtrim(to_char((instant AT TIME ZONE 'UTC'::text), 'YYYY-MM-DD"T"HH24:MI:SS.US'::text), '0'::text), '.'::text) || 'Z'::text);
ALTER FUNCTION public.dd_time(instant timestamp with time zone) OWNER TO owner;
CREATE FUNCTION public.dd_unbroken_through(revision public.dd_checks, reach timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_unbroken_through(revision public.dd_checks, reach timestamp with time zone) OWNER TO owner;
CREATE FUNCTION public.dd_update_coverage(revision public.dd_checks, run public.dd_runs) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_update_coverage(revision public.dd_checks, run public.dd_runs) OWNER TO owner;
CREATE TABLE public.dd_coverage_events (
    event_id bigint NOT NULL,
    check_id uuid NOT NULL,
    run_id uuid NOT NULL,
    recorded_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    previous_status text NOT NULL,
    previous_verified_through timestamp with time zone,
    coverage_status text NOT NULL,
    coverage_start timestamp with time zone NOT NULL,
    verified_through timestamp with time zone NOT NULL,
    blocking_run_id uuid
);
ALTER TABLE public.dd_coverage_events OWNER TO owner;
ALTER TABLE public.dd_coverage_events ALTER COLUMN event_id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.dd_coverage_events_event_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW public.dd_current_coverage AS
 SELECT c.full_check_name,
    s.coverage_start,
    s.verified_through,
    s.coverage_status,
    s.blocking_run_id,
    s.verified_at,
    s.observed_through,
    ( SELECT dd_runs.status
           FROM public.dd_runs
          WHERE (dd_runs.run_id = s.blocking_run_id)) AS blocking_status,
    c.verifies_rows,
    c.target_id,
    c.tap_id,
    c.check_id,
    c.revision
   FROM (public.dd_checks c
     JOIN public.dd_coverage_state s USING (check_id))
  WHERE c.is_current;
ALTER TABLE public.dd_current_coverage OWNER TO owner;
CREATE TABLE public.dd_effective_attempts (
    check_id uuid NOT NULL,
    scheduled_for timestamp with time zone NOT NULL,
    run_id uuid NOT NULL,
    attempt integer NOT NULL,
    status text NOT NULL,
    window_start timestamp with time zone NOT NULL,
    window_end timestamp with time zone NOT NULL,
    retry_after timestamp with time zone
);
ALTER TABLE public.dd_effective_attempts OWNER TO owner;
CREATE TABLE public.dd_preflights (
    run_id uuid NOT NULL,
    check_id uuid NOT NULL,
    status text NOT NULL,
    table_rows numeric,
    row_limit numeric,
    has_leading_index boolean,
    evidence jsonb NOT NULL,
    CONSTRAINT dd_preflights_status_check CHECK ((status = ANY (ARRAY['PASS'::text, 'BLOCKED'::text, 'ERROR'::text])))
);
ALTER TABLE public.dd_preflights OWNER TO owner;
CREATE VIEW public.dd_remediation_history AS
 SELECT c.full_check_name,
    failed.run_id AS failed_run_id,
    failed.status AS failed_status,
    failed.window_start,
    failed.window_end,
    remedy.status AS remediation_status,
    remedy.remediation_reference,
    (remedy.status = 'PASS'::text) AS recovered,
    remedy.run_id AS remediation_run_id,
    remedy.attempt AS remediation_attempt,
    remedy.finished_at AS remediation_finished_at,
    failed.finished_at AS failed_at,
    failed.reason AS failed_reason,
    failed.scheduled_for,
    c.check_id,
    c.revision
   FROM ((public.dd_runs remedy
     JOIN public.dd_runs failed ON ((failed.run_id = remedy.rerun_of_run_id)))
     JOIN public.dd_checks c ON ((c.check_id = failed.check_id)));
ALTER TABLE public.dd_remediation_history OWNER TO owner;
CREATE TABLE public.dd_results (
    run_id uuid NOT NULL,
    "position" integer NOT NULL,
    check_type text NOT NULL,
    status text NOT NULL,
    source_value text,
    target_value text,
    source_seconds double precision,
    target_seconds double precision,
    error text,
    CONSTRAINT dd_results_hold_no_keys CHECK (((check_type <> ALL (ARRAY['min_key'::text, 'max_key'::text])) OR (num_nonnulls(source_value, target_value) = 0))),
    CONSTRAINT dd_results_status_check CHECK ((status = ANY (ARRAY['PASS'::text, 'FAIL'::text, 'ERROR'::text, 'SKIPPED'::text])))
);
ALTER TABLE public.dd_results OWNER TO owner;
CREATE TABLE public.ddtools_migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.ddtools_migrations OWNER TO owner;
COPY public.dd_checks (check_id, full_check_name, revision, target_id, tap_id, config_hash, definition, verifies_rows, created_at, retired_at) FROM stdin;
76b0c586-c05d-4a34-95ef-09d9865b92e0	dwh/shop/public/orders	1	dwh	shop	5fb81d7c2802d07bbb522d3e43f01560c3f392750e36233daaf29d3693e23d50	{"check": "dwh/shop/public/orders", "checks": ["schema_compatibility", "row_count", "distinct_key_count", "null_key_count", "duplicate_key_count", "min_key", "max_key", "row_checksum"], "tap_id": "shop", "frequency": "0 * * * *", "target_id": "dwh", "key_columns": ["id"], "source_table": "orders", "target_table": "orders", "source_schema": "public", "target_schema": "public", "compare_columns": ["amount", "status"], "timestamp_column": "updated_at", "source_connection": "tap:shop", "target_connection": "target:dwh", "window_start_seconds": 3600}	t	2026-12-26 00:39:34.707584+05:45	\N
cfcfe3b6-2028-45c9-995b-7383ebb158a9	dwh/shop/public/refunds	1	dwh	shop	a60c7b1064401764bbf0f609cdc26b5c7cec672946d76e74b34a3ee3473961d3	{"check": "dwh/shop/public/refunds", "where": "amount > 0", "checks": ["row_count", "row_checksum"], "tap_id": "shop", "tolerate": ["milliseconds"], "frequency": "0 * * * *", "target_id": "dwh", "key_columns": ["id"], "source_table": "refunds", "target_table": "refunds", "source_schema": "public", "target_schema": "public", "compare_columns": "*", "exclude_columns": ["status"], "timestamp_column": "updated_at", "initial_full_scan": true, "source_connection": "tap:shop", "target_connection": "target:dwh", "window_start_seconds": 7200, "statement_timeout_seconds": 60}	t	2026-12-26 00:39:34.707972+05:45	2026-12-26 00:39:34.859356+05:45
f48a1784-f6f7-461b-a021-0e4912ee7183	dwh/shop/public/refunds	2	dwh	shop	a455ef2ccba9f64b816c6ebd888e2a4558c9a48bbadf615d7ba9f418590d226b	{"check": "dwh/shop/public/refunds", "where": "amount > 0", "checks": ["row_count", "row_checksum"], "tap_id": "shop", "tolerate": ["milliseconds"], "frequency": "0 * * * *", "target_id": "dwh", "key_columns": ["id"], "source_table": "refunds", "target_table": "refunds", "source_schema": "public", "target_schema": "public", "compare_columns": "*", "exclude_columns": ["status"], "timestamp_column": "updated_at", "initial_full_scan": true, "source_connection": "tap:shop", "target_connection": "target:dwh", "window_start_seconds": 7200, "statement_timeout_seconds": 120}	t	2026-12-26 00:39:34.860072+05:45	\N
\.
COPY public.dd_coverage_events (event_id, check_id, run_id, recorded_at, previous_status, previous_verified_through, coverage_status, coverage_start, verified_through, blocking_run_id) FROM stdin;
1	76b0c586-c05d-4a34-95ef-09d9865b92e0	cb47facd-afcf-4a7f-9389-a8df033ecabb	2026-12-26 00:39:34.8291+05:45	PENDING	\N	CONTIGUOUS	2020-01-01 05:45:00+05:45	2020-01-01 06:45:00+05:45	\N
2	cfcfe3b6-2028-45c9-995b-7383ebb158a9	f23d318a-928a-4a38-b0de-f69b4c6ae757	2026-12-26 00:39:34.831475+05:45	PENDING	\N	CONTIGUOUS	-infinity	2020-01-01 06:45:00+05:45	\N
3	76b0c586-c05d-4a34-95ef-09d9865b92e0	2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0	2026-12-26 00:39:34.984994+05:45	CONTIGUOUS	2020-01-01 06:45:00+05:45	BLOCKED	2020-01-01 05:45:00+05:45	2020-01-01 06:45:00+05:45	2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0
4	f48a1784-f6f7-461b-a021-0e4912ee7183	4a3543cb-b2ce-444b-9e6e-caedec49f08a	2026-12-26 00:39:34.987365+05:45	PENDING	\N	CONTIGUOUS	-infinity	2020-01-01 07:45:00+05:45	\N
5	76b0c586-c05d-4a34-95ef-09d9865b92e0	1e666b94-26c6-44ea-b7b6-bd97f8404336	2026-12-26 00:39:35.107405+05:45	BLOCKED	2020-01-01 06:45:00+05:45	CONTIGUOUS	2020-01-01 05:45:00+05:45	2020-01-01 07:45:00+05:45	\N
6	76b0c586-c05d-4a34-95ef-09d9865b92e0	cefa7aca-bfe6-46a6-b6ee-3a4e6a724df7	2026-12-26 00:39:35.222191+05:45	CONTIGUOUS	2020-01-01 07:45:00+05:45	CONTIGUOUS	2020-01-01 05:45:00+05:45	2020-01-01 08:45:00+05:45	\N
7	76b0c586-c05d-4a34-95ef-09d9865b92e0	47749253-e1d2-431d-ab98-7d0e094766a6	2026-12-26 00:39:35.224417+05:45	CONTIGUOUS	2020-01-01 08:45:00+05:45	BLOCKED	2020-01-01 05:45:00+05:45	2020-01-01 08:45:00+05:45	47749253-e1d2-431d-ab98-7d0e094766a6
8	f48a1784-f6f7-461b-a021-0e4912ee7183	fb756595-dcda-46d0-b832-c8f48f9682fa	2026-12-26 00:39:35.227269+05:45	CONTIGUOUS	2020-01-01 07:45:00+05:45	CONTIGUOUS	-infinity	2020-01-01 08:45:00+05:45	\N
9	f48a1784-f6f7-461b-a021-0e4912ee7183	33732ffd-72f6-43ab-9832-0fc8bc6a6ff7	2026-12-26 00:39:35.230078+05:45	CONTIGUOUS	2020-01-01 08:45:00+05:45	CONTIGUOUS	-infinity	2020-01-01 09:45:00+05:45	\N
10	f48a1784-f6f7-461b-a021-0e4912ee7183	6c5b64ec-a4af-4dd8-bcad-9f230ce6e313	2026-12-26 00:39:35.358224+05:45	CONTIGUOUS	2020-01-01 09:45:00+05:45	BLOCKED	-infinity	2020-01-01 08:45:00+05:45	6c5b64ec-a4af-4dd8-bcad-9f230ce6e313
\.
COPY public.dd_coverage_state (check_id, coverage_status, coverage_start, verified_through, blocking_run_id, verified_at, unbroken_through, observed_through, attempted_slots) FROM stdin;
cfcfe3b6-2028-45c9-995b-7383ebb158a9	CONTIGUOUS	-infinity	2020-01-01 06:45:00+05:45	\N	2026-12-26 00:39:34.831139+05:45	2020-01-01 06:45:00+05:45	2020-01-01 06:45:00+05:45	{["2020-01-01 06:45:00+05:45","2020-01-01 07:45:00+05:45")}
76b0c586-c05d-4a34-95ef-09d9865b92e0	BLOCKED	2020-01-01 05:45:00+05:45	2020-01-01 08:45:00+05:45	47749253-e1d2-431d-ab98-7d0e094766a6	2026-12-26 00:39:35.220282+05:45	2020-01-01 10:45:00+05:45	2020-01-01 10:45:00+05:45	{["2020-01-01 06:45:00+05:45","2020-01-01 11:45:00+05:45")}
f48a1784-f6f7-461b-a021-0e4912ee7183	BLOCKED	-infinity	2020-01-01 08:45:00+05:45	6c5b64ec-a4af-4dd8-bcad-9f230ce6e313	2026-12-26 00:39:35.357263+05:45	2020-01-01 10:45:00+05:45	2020-01-01 10:45:00+05:45	{["2020-01-01 07:45:00+05:45","2020-01-01 11:45:00+05:45")}
\.
COPY public.dd_effective_attempts (check_id, scheduled_for, run_id, attempt, status, window_start, window_end, retry_after) FROM stdin;
76b0c586-c05d-4a34-95ef-09d9865b92e0	2020-01-01 06:45:00+05:45	cb47facd-afcf-4a7f-9389-a8df033ecabb	1	PASS	2020-01-01 05:45:00+05:45	2020-01-01 06:45:00+05:45	\N
cfcfe3b6-2028-45c9-995b-7383ebb158a9	2020-01-01 06:45:00+05:45	f23d318a-928a-4a38-b0de-f69b4c6ae757	1	PASS	-infinity	2020-01-01 06:45:00+05:45	\N
f48a1784-f6f7-461b-a021-0e4912ee7183	2020-01-01 07:45:00+05:45	4a3543cb-b2ce-444b-9e6e-caedec49f08a	1	PASS	-infinity	2020-01-01 07:45:00+05:45	\N
76b0c586-c05d-4a34-95ef-09d9865b92e0	2020-01-01 07:45:00+05:45	1e666b94-26c6-44ea-b7b6-bd97f8404336	2	PASS	2020-01-01 06:45:00+05:45	2020-01-01 07:45:00+05:45	\N
76b0c586-c05d-4a34-95ef-09d9865b92e0	2020-01-01 08:45:00+05:45	cefa7aca-bfe6-46a6-b6ee-3a4e6a724df7	1	PASS	2020-01-01 07:45:00+05:45	2020-01-01 08:45:00+05:45	\N
76b0c586-c05d-4a34-95ef-09d9865b92e0	2020-01-01 09:45:00+05:45	47749253-e1d2-431d-ab98-7d0e094766a6	1	FAIL	2020-01-01 08:45:00+05:45	2020-01-01 09:45:00+05:45	\N
f48a1784-f6f7-461b-a021-0e4912ee7183	2020-01-01 08:45:00+05:45	fb756595-dcda-46d0-b832-c8f48f9682fa	1	PASS	2020-01-01 06:45:00+05:45	2020-01-01 08:45:00+05:45	\N
f48a1784-f6f7-461b-a021-0e4912ee7183	2020-01-01 09:45:00+05:45	33732ffd-72f6-43ab-9832-0fc8bc6a6ff7	1	PASS	2020-01-01 07:45:00+05:45	2020-01-01 09:45:00+05:45	\N
76b0c586-c05d-4a34-95ef-09d9865b92e0	2020-01-01 10:45:00+05:45	8a7f7aac-8596-42af-a029-2c8e7b48164d	1	PASS	2020-01-01 09:45:00+05:45	2020-01-01 10:45:00+05:45	\N
f48a1784-f6f7-461b-a021-0e4912ee7183	2020-01-01 10:45:00+05:45	6c5b64ec-a4af-4dd8-bcad-9f230ce6e313	1	ERROR	2020-01-01 08:45:00+05:45	2020-01-01 10:45:00+05:45	-infinity
\.
COPY public.dd_preflights (run_id, check_id, status, table_rows, row_limit, has_leading_index, evidence) FROM stdin;
cb47facd-afcf-4a7f-9389-a8df033ecabb	76b0c586-c05d-4a34-95ef-09d9865b92e0	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
f23d318a-928a-4a38-b0de-f69b4c6ae757	cfcfe3b6-2028-45c9-995b-7383ebb158a9	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "refunds_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "refunds_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0	76b0c586-c05d-4a34-95ef-09d9865b92e0	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
4a3543cb-b2ce-444b-9e6e-caedec49f08a	f48a1784-f6f7-461b-a021-0e4912ee7183	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "refunds_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "refunds_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
1e666b94-26c6-44ea-b7b6-bd97f8404336	76b0c586-c05d-4a34-95ef-09d9865b92e0	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
cefa7aca-bfe6-46a6-b6ee-3a4e6a724df7	76b0c586-c05d-4a34-95ef-09d9865b92e0	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
47749253-e1d2-431d-ab98-7d0e094766a6	76b0c586-c05d-4a34-95ef-09d9865b92e0	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
fb756595-dcda-46d0-b832-c8f48f9682fa	f48a1784-f6f7-461b-a021-0e4912ee7183	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "refunds_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "refunds_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
33732ffd-72f6-43ab-9832-0fc8bc6a6ff7	f48a1784-f6f7-461b-a021-0e4912ee7183	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "refunds_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "refunds_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
8a7f7aac-8596-42af-a029-2c8e7b48164d	76b0c586-c05d-4a34-95ef-09d9865b92e0	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
6c5b64ec-a4af-4dd8-bcad-9f230ce6e313	f48a1784-f6f7-461b-a021-0e4912ee7183	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "refunds_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "refunds_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
\.
COPY public.dd_results (run_id, "position", check_type, status, source_value, target_value, source_seconds, target_seconds, error) FROM stdin;
cb47facd-afcf-4a7f-9389-a8df033ecabb	1	schema_compatibility	PASS	4	4	0	0	\N
cb47facd-afcf-4a7f-9389-a8df033ecabb	2	row_count	PASS	3	3	0.001	0.001	\N
cb47facd-afcf-4a7f-9389-a8df033ecabb	3	distinct_key_count	PASS	3	3	0.001	0.001	\N
cb47facd-afcf-4a7f-9389-a8df033ecabb	4	null_key_count	PASS	0	0	0.001	0.001	\N
cb47facd-afcf-4a7f-9389-a8df033ecabb	5	duplicate_key_count	PASS	0	0	0.001	0.001	\N
cb47facd-afcf-4a7f-9389-a8df033ecabb	6	min_key	PASS	\N	\N	0.001	0.001	\N
cb47facd-afcf-4a7f-9389-a8df033ecabb	7	max_key	PASS	\N	\N	0.001	0.001	\N
cb47facd-afcf-4a7f-9389-a8df033ecabb	8	row_checksum	PASS	8661778391845344643	8661778391845344643	0.001	0.001	\N
f23d318a-928a-4a38-b0de-f69b4c6ae757	1	row_count	PASS	3	3	0.001	0.001	\N
f23d318a-928a-4a38-b0de-f69b4c6ae757	2	row_checksum	PASS	18277357974653357090	18277357974653357090	0.001	0.001	\N
2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0	1	schema_compatibility	PASS	4	4	0	0	\N
2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0	2	row_count	FAIL	3	2	0.001	0.001	\N
2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0	3	distinct_key_count	FAIL	3	2	0.001	0.001	\N
2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0	4	null_key_count	PASS	0	0	0.001	0.001	\N
2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0	5	duplicate_key_count	PASS	0	0	0.001	0.001	\N
2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0	6	min_key	PASS	\N	\N	0.001	0.001	\N
2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0	7	max_key	PASS	\N	\N	0.001	0.001	\N
2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0	8	row_checksum	FAIL	3988873370217698695	13822587149810248560	0.001	0.001	\N
4a3543cb-b2ce-444b-9e6e-caedec49f08a	1	row_count	PASS	6	6	0.001	0.001	\N
4a3543cb-b2ce-444b-9e6e-caedec49f08a	2	row_checksum	PASS	644869058784385689	644869058784385689	0.001	0.001	\N
1e666b94-26c6-44ea-b7b6-bd97f8404336	1	schema_compatibility	PASS	4	4	0	0	\N
1e666b94-26c6-44ea-b7b6-bd97f8404336	2	row_count	PASS	3	3	0.001	0.001	\N
1e666b94-26c6-44ea-b7b6-bd97f8404336	3	distinct_key_count	PASS	3	3	0.001	0.001	\N
1e666b94-26c6-44ea-b7b6-bd97f8404336	4	null_key_count	PASS	0	0	0.001	0.001	\N
1e666b94-26c6-44ea-b7b6-bd97f8404336	5	duplicate_key_count	PASS	0	0	0.001	0.001	\N
1e666b94-26c6-44ea-b7b6-bd97f8404336	6	min_key	PASS	\N	\N	0.001	0.001	\N
1e666b94-26c6-44ea-b7b6-bd97f8404336	7	max_key	PASS	\N	\N	0.001	0.001	\N
1e666b94-26c6-44ea-b7b6-bd97f8404336	8	row_checksum	PASS	3988873370217698695	3988873370217698695	0.001	0.001	\N
cefa7aca-bfe6-46a6-b6ee-3a4e6a724df7	1	schema_compatibility	PASS	4	4	0	0	\N
cefa7aca-bfe6-46a6-b6ee-3a4e6a724df7	2	row_count	PASS	3	3	0.001	0.001	\N
cefa7aca-bfe6-46a6-b6ee-3a4e6a724df7	3	distinct_key_count	PASS	3	3	0.001	0.001	\N
cefa7aca-bfe6-46a6-b6ee-3a4e6a724df7	4	null_key_count	PASS	0	0	0.001	0.001	\N
cefa7aca-bfe6-46a6-b6ee-3a4e6a724df7	5	duplicate_key_count	PASS	0	0	0.001	0.001	\N
cefa7aca-bfe6-46a6-b6ee-3a4e6a724df7	6	min_key	PASS	\N	\N	0.001	0.001	\N
cefa7aca-bfe6-46a6-b6ee-3a4e6a724df7	7	max_key	PASS	\N	\N	0.001	0.001	\N
cefa7aca-bfe6-46a6-b6ee-3a4e6a724df7	8	row_checksum	PASS	4464407407702348806	4464407407702348806	0.001	0.001	\N
47749253-e1d2-431d-ab98-7d0e094766a6	1	schema_compatibility	PASS	4	4	0	0	\N
47749253-e1d2-431d-ab98-7d0e094766a6	2	row_count	PASS	3	3	0.001	0.001	\N
47749253-e1d2-431d-ab98-7d0e094766a6	3	distinct_key_count	PASS	3	3	0.001	0.001	\N
47749253-e1d2-431d-ab98-7d0e094766a6	4	null_key_count	PASS	0	0	0.001	0.001	\N
47749253-e1d2-431d-ab98-7d0e094766a6	5	duplicate_key_count	PASS	0	0	0.001	0.001	\N
47749253-e1d2-431d-ab98-7d0e094766a6	6	min_key	PASS	\N	\N	0.001	0.001	\N
47749253-e1d2-431d-ab98-7d0e094766a6	7	max_key	PASS	\N	\N	0.001	0.001	\N
47749253-e1d2-431d-ab98-7d0e094766a6	8	row_checksum	FAIL	2306856969761585548	4759617970963358532	0.001	0.001	\N
fb756595-dcda-46d0-b832-c8f48f9682fa	1	row_count	PASS	6	6	0.001	0.001	\N
fb756595-dcda-46d0-b832-c8f48f9682fa	2	row_checksum	PASS	16249183267857849957	16249183267857849957	0.001	0.001	\N
33732ffd-72f6-43ab-9832-0fc8bc6a6ff7	1	row_count	PASS	6	6	0.001	0.001	\N
33732ffd-72f6-43ab-9832-0fc8bc6a6ff7	2	row_checksum	PASS	13546013164763524452	13546013164763524452	0.001	0.001	\N
8a7f7aac-8596-42af-a029-2c8e7b48164d	1	schema_compatibility	PASS	4	4	0	0	\N
8a7f7aac-8596-42af-a029-2c8e7b48164d	2	row_count	PASS	3	3	0	0.001	\N
8a7f7aac-8596-42af-a029-2c8e7b48164d	3	distinct_key_count	PASS	3	3	0	0.001	\N
8a7f7aac-8596-42af-a029-2c8e7b48164d	4	null_key_count	PASS	0	0	0	0.001	\N
8a7f7aac-8596-42af-a029-2c8e7b48164d	5	duplicate_key_count	PASS	0	0	0	0.001	\N
8a7f7aac-8596-42af-a029-2c8e7b48164d	6	min_key	PASS	\N	\N	0	0.001	\N
8a7f7aac-8596-42af-a029-2c8e7b48164d	7	max_key	PASS	\N	\N	0	0.001	\N
8a7f7aac-8596-42af-a029-2c8e7b48164d	8	row_checksum	PASS	15784613782943636682	15784613782943636682	0	0.001	\N
6c5b64ec-a4af-4dd8-bcad-9f230ce6e313	1	row_count	ERROR	\N	\N	0	0	target:dwh: table public.refunds does not exist, or this role cannot see it
6c5b64ec-a4af-4dd8-bcad-9f230ce6e313	2	row_checksum	ERROR	\N	\N	0	0	target:dwh: table public.refunds does not exist, or this role cannot see it
\.
COPY public.dd_runs (run_id, check_id, scheduled_for, attempt, trigger, window_start, window_end, rerun_of_run_id, remediation_reference, planned_at, claimed_by, started_at, last_sign_of_life, finished_at, status, reason, interrupted, row_counts) FROM stdin;
cb47facd-afcf-4a7f-9389-a8df033ecabb	76b0c586-c05d-4a34-95ef-09d9865b92e0	2020-01-01 06:45:00+05:45	1	SCHEDULED	2020-01-01 05:45:00+05:45	2020-01-01 06:45:00+05:45	\N	\N	2020-01-01 06:45:00+05:45	vm:11964	2026-12-26 00:39:34.784965+05:45	2026-12-26 00:39:34.784965+05:45	2026-12-26 00:39:34.827067+05:45	PASS	\N	f	\N
f23d318a-928a-4a38-b0de-f69b4c6ae757	cfcfe3b6-2028-45c9-995b-7383ebb158a9	2020-01-01 06:45:00+05:45	1	SCHEDULED	-infinity	2020-01-01 06:45:00+05:45	\N	\N	2020-01-01 06:45:00+05:45	vm:11964	2026-12-26 00:39:34.816511+05:45	2026-12-26 00:39:34.816511+05:45	2026-12-26 00:39:34.831139+05:45	PASS	\N	f	\N
2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0	76b0c586-c05d-4a34-95ef-09d9865b92e0	2020-01-01 07:45:00+05:45	1	SCHEDULED	2020-01-01 06:45:00+05:45	2020-01-01 07:45:00+05:45	\N	\N	2020-01-01 07:45:00+05:45	vm:12004	2026-12-26 00:39:34.937374+05:45	2026-12-26 00:39:34.937374+05:45	2026-12-26 00:39:34.982833+05:45	FAIL	row_count, distinct_key_count: source 3, target 2; row_checksum: the digests differ	f	{"extra": 0, "changed": 0, "fetched": 4, "missing": 1, "duplicate": 0, "in_flight": 0, "truncated": false, "reconciled": 0}
4a3543cb-b2ce-444b-9e6e-caedec49f08a	f48a1784-f6f7-461b-a021-0e4912ee7183	2020-01-01 07:45:00+05:45	1	SCHEDULED	-infinity	2020-01-01 07:45:00+05:45	\N	\N	2020-01-01 07:45:00+05:45	vm:12004	2026-12-26 00:39:34.966537+05:45	2026-12-26 00:39:34.966537+05:45	2026-12-26 00:39:34.986962+05:45	PASS	\N	f	\N
1e666b94-26c6-44ea-b7b6-bd97f8404336	76b0c586-c05d-4a34-95ef-09d9865b92e0	2020-01-01 07:45:00+05:45	2	REMEDIATION	2020-01-01 06:45:00+05:45	2020-01-01 07:45:00+05:45	2e3ff4db-af27-4b79-b7dd-b69fcddaeaa0	TICKET-1	2026-12-26 00:39:35.025478+05:45	vm:12043	2026-12-26 00:39:35.066459+05:45	2026-12-26 00:39:35.066459+05:45	2026-12-26 00:39:35.105467+05:45	PASS	\N	f	\N
cefa7aca-bfe6-46a6-b6ee-3a4e6a724df7	76b0c586-c05d-4a34-95ef-09d9865b92e0	2020-01-01 08:45:00+05:45	1	SCHEDULED	2020-01-01 07:45:00+05:45	2020-01-01 08:45:00+05:45	\N	\N	2020-01-01 09:45:00+05:45	vm:12075	2026-12-26 00:39:35.179486+05:45	2026-12-26 00:39:35.179486+05:45	2026-12-26 00:39:35.220282+05:45	PASS	\N	f	\N
47749253-e1d2-431d-ab98-7d0e094766a6	76b0c586-c05d-4a34-95ef-09d9865b92e0	2020-01-01 09:45:00+05:45	1	SCHEDULED	2020-01-01 08:45:00+05:45	2020-01-01 09:45:00+05:45	\N	\N	2020-01-01 09:45:00+05:45	vm:12075	2026-12-26 00:39:35.210062+05:45	2026-12-26 00:39:35.210062+05:45	2026-12-26 00:39:35.22408+05:45	FAIL	row_checksum: the digests differ	f	{"extra": 0, "changed": 1, "fetched": 4, "missing": 0, "duplicate": 0, "in_flight": 0, "truncated": false, "reconciled": 0}
fb756595-dcda-46d0-b832-c8f48f9682fa	f48a1784-f6f7-461b-a021-0e4912ee7183	2020-01-01 08:45:00+05:45	1	SCHEDULED	2020-01-01 06:45:00+05:45	2020-01-01 08:45:00+05:45	\N	\N	2020-01-01 09:45:00+05:45	vm:12075	2026-12-26 00:39:35.21417+05:45	2026-12-26 00:39:35.21417+05:45	2026-12-26 00:39:35.226958+05:45	PASS	\N	f	\N
33732ffd-72f6-43ab-9832-0fc8bc6a6ff7	f48a1784-f6f7-461b-a021-0e4912ee7183	2020-01-01 09:45:00+05:45	1	SCHEDULED	2020-01-01 07:45:00+05:45	2020-01-01 09:45:00+05:45	\N	\N	2020-01-01 09:45:00+05:45	vm:12075	2026-12-26 00:39:35.224424+05:45	2026-12-26 00:39:35.224424+05:45	2026-12-26 00:39:35.229739+05:45	PASS	\N	f	\N
8a7f7aac-8596-42af-a029-2c8e7b48164d	76b0c586-c05d-4a34-95ef-09d9865b92e0	2020-01-01 10:45:00+05:45	1	SCHEDULED	2020-01-01 09:45:00+05:45	2020-01-01 10:45:00+05:45	\N	\N	2020-01-01 10:45:00+05:45	vm:12109	2026-12-26 00:39:35.312774+05:45	2026-12-26 00:39:35.312774+05:45	2026-12-26 00:39:35.353871+05:45	PASS	\N	f	\N
6c5b64ec-a4af-4dd8-bcad-9f230ce6e313	f48a1784-f6f7-461b-a021-0e4912ee7183	2020-01-01 10:45:00+05:45	1	SCHEDULED	2020-01-01 08:45:00+05:45	2020-01-01 10:45:00+05:45	\N	\N	2020-01-01 10:45:00+05:45	vm:12109	2026-12-26 00:39:35.341323+05:45	2026-12-26 00:39:35.341323+05:45	2026-12-26 00:39:35.357263+05:45	ERROR	row_count, row_checksum: target:dwh: table public.refunds does not exist, or this role cannot see it	f	\N
\.
COPY public.ddtools_migrations (version, applied_at) FROM stdin;
1	2026-12-26 00:39:34.66969+05:45
2	2026-12-26 00:39:34.66969+05:45
3	2026-12-26 00:39:34.66969+05:45
4	2026-12-26 00:39:34.66969+05:45
5	2026-12-26 00:39:34.66969+05:45
6	2026-12-26 00:39:34.66969+05:45
\.
SELECT pg_catalog.setval('public.dd_coverage_events_event_id_seq', 10, true);
ALTER TABLE ONLY public.dd_checks
    ADD CONSTRAINT dd_checks_full_check_name_revision_key UNIQUE (full_check_name, revision);
ALTER TABLE ONLY public.dd_checks
    ADD CONSTRAINT dd_checks_pkey PRIMARY KEY (check_id);
ALTER TABLE ONLY public.dd_coverage_events
    ADD CONSTRAINT dd_coverage_events_pkey PRIMARY KEY (event_id);
ALTER TABLE ONLY public.dd_coverage_state
    ADD CONSTRAINT dd_coverage_state_pkey PRIMARY KEY (check_id);
ALTER TABLE ONLY public.dd_effective_attempts
    ADD CONSTRAINT dd_effective_attempts_pkey PRIMARY KEY (check_id, scheduled_for);
ALTER TABLE ONLY public.dd_preflights
    ADD CONSTRAINT dd_preflights_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.dd_results
    ADD CONSTRAINT dd_results_pkey PRIMARY KEY (run_id, check_type);
ALTER TABLE ONLY public.dd_runs
    ADD CONSTRAINT dd_runs_attempt UNIQUE (check_id, scheduled_for, attempt);
ALTER TABLE ONLY public.dd_runs
    ADD CONSTRAINT dd_runs_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.ddtools_migrations
    ADD CONSTRAINT ddtools_migrations_pkey PRIMARY KEY (version);
CREATE UNIQUE INDEX dd_checks_current ON public.dd_checks USING btree (full_check_name) WHERE is_current;
CREATE INDEX dd_coverage_events_check ON public.dd_coverage_events USING btree (check_id, event_id);
CREATE INDEX dd_effective_retryable ON public.dd_effective_attempts USING btree (check_id) WHERE (retry_after IS NOT NULL);
CREATE INDEX dd_effective_unresolved ON public.dd_effective_attempts USING btree (check_id, window_start) WHERE (status <> 'PASS'::text);
CREATE INDEX dd_runs_remediating ON public.dd_runs USING btree (rerun_of_run_id) WHERE (rerun_of_run_id IS NOT NULL);
CREATE UNIQUE INDEX dd_runs_running ON public.dd_runs USING btree (check_id, scheduled_for) WHERE (status = 'RUNNING'::text);
CREATE TRIGGER finished BEFORE INSERT ON public.dd_preflights FOR EACH ROW WHEN (public.dd_is_finished(new.run_id)) EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER finished BEFORE INSERT ON public.dd_results FOR EACH ROW WHEN (public.dd_is_finished(new.run_id)) EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER finished BEFORE UPDATE ON public.dd_runs FOR EACH ROW WHEN ((old.status <> 'RUNNING'::text)) EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER identity BEFORE UPDATE OF check_id, full_check_name, revision, target_id, tap_id, config_hash, definition, verifies_rows, created_at ON public.dd_checks FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER identity BEFORE UPDATE OF run_id, check_id, scheduled_for, attempt, trigger, window_start, window_end, rerun_of_run_id, remediation_reference ON public.dd_runs FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON public.dd_checks FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR UPDATE OR TRUNCATE ON public.dd_coverage_events FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON public.dd_coverage_state FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON public.dd_effective_attempts FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR UPDATE OR TRUNCATE ON public.dd_preflights FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR UPDATE OR TRUNCATE ON public.dd_results FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON public.dd_runs FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER retired BEFORE UPDATE ON public.dd_checks FOR EACH ROW WHEN ((old.retired_at IS NOT NULL)) EXECUTE FUNCTION public.dd_refuse_edit();
ALTER TABLE ONLY public.dd_coverage_events
    ADD CONSTRAINT dd_coverage_events_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.dd_runs(run_id);
ALTER TABLE ONLY public.dd_coverage_state
    ADD CONSTRAINT dd_coverage_state_check_id_fkey FOREIGN KEY (check_id) REFERENCES public.dd_checks(check_id);
ALTER TABLE ONLY public.dd_effective_attempts
    ADD CONSTRAINT dd_effective_attempts_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.dd_runs(run_id);
ALTER TABLE ONLY public.dd_preflights
    ADD CONSTRAINT dd_preflights_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.dd_runs(run_id);
ALTER TABLE ONLY public.dd_results
    ADD CONSTRAINT dd_results_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.dd_runs(run_id);
ALTER TABLE ONLY public.dd_runs
    ADD CONSTRAINT dd_runs_check_id_fkey FOREIGN KEY (check_id) REFERENCES public.dd_checks(check_id);
ALTER TABLE ONLY public.dd_runs
    ADD CONSTRAINT dd_runs_rerun_of_run_id_fkey FOREIGN KEY (rerun_of_run_id) REFERENCES public.dd_runs(run_id);
GRANT USAGE ON SCHEMA public TO app;
GRANT SELECT ON TABLE public.dd_checks TO app;
REVOKE ALL ON FUNCTION public.dd_check_pass(revision public.dd_checks, job jsonb) FROM PUBLIC;
GRANT SELECT ON TABLE public.dd_runs TO app;
REVOKE ALL ON FUNCTION public.dd_check_succession(run public.dd_runs, latest public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_claim(job jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_claim(job jsonb) TO app;
REVOKE ALL ON FUNCTION public.dd_close(revision public.dd_checks, closing uuid, outcome jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_finish(job jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_finish(job jsonb) TO app;
REVOKE ALL ON FUNCTION public.dd_finish_claimed(revision public.dd_checks, run public.dd_runs, stored public.dd_runs, job jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_finish_unclaimed(revision public.dd_checks, run public.dd_runs, job jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_full_scan_obstacle(run public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_import(project jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_import(project jsonb) TO app;
REVOKE ALL ON FUNCTION public.dd_insert_run(run public.dd_runs, job jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_is_abandoned(suspect uuid, silent_since timestamp with time zone) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_lock_revision(job jsonb, run public.dd_runs) FROM PUBLIC;
GRANT SELECT ON TABLE public.dd_coverage_state TO app;
REVOKE ALL ON FUNCTION public.dd_observe(revision public.dd_checks, state public.dd_coverage_state, run public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_obstacle(revision public.dd_checks, run public.dd_runs, latest public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_open(revision public.dd_checks, run public.dd_runs, job jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_refuse(why text) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_retry_after(run public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_run_of(job jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_sign_of_life(run jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_sign_of_life(run jsonb) TO app;
GRANT ALL ON FUNCTION public.dd_time(instant timestamp with time zone) TO app;
REVOKE ALL ON FUNCTION public.dd_unbroken_through(revision public.dd_checks, reach timestamp with time zone) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_update_coverage(revision public.dd_checks, run public.dd_runs) FROM PUBLIC;
GRANT SELECT ON TABLE public.dd_coverage_events TO app;
GRANT SELECT ON TABLE public.dd_current_coverage TO app;
GRANT SELECT ON TABLE public.dd_effective_attempts TO app;
GRANT SELECT ON TABLE public.dd_preflights TO app;
GRANT SELECT ON TABLE public.dd_remediation_history TO app;
GRANT SELECT ON TABLE public.dd_results TO app;
GRANT SELECT ON TABLE public.ddtools_migrations TO app;
