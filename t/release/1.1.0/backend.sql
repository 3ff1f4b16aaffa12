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
CREATE FUNCTION public.dd_accept(acceptance jsonb) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'public', 'pg_temp'
    AS $$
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
ALTER FUNCTION public.dd_accept(acceptance jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_time(instant timestamp with time zone) RETURNS text
    LANGUAGE sql STABLE
    RETURN (rtrim(rtrim(to_char((instant AT TIME ZONE 'UTC'::text), 'YYYY-MM-DD"T"HH24:MI:SS.US'::text), '0'::text), '.'::text) || 'Z'::text);
ALTER FUNCTION public.dd_time(instant timestamp with time zone) OWNER TO owner;
SET default_tablespace = '';
SET default_table_access_method = heap;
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
    audit boolean DEFAULT false NOT NULL,
    as_of timestamp with time zone,
    unconfirmed boolean DEFAULT false NOT NULL,
    source_newest timestamp with time zone,
    target_newest timestamp with time zone,
    reached_through timestamp with time zone,
    details jsonb,
    CONSTRAINT dd_runs_attempt_check CHECK ((attempt >= 1)),
    CONSTRAINT dd_runs_check CHECK ((window_start < window_end)),
    CONSTRAINT dd_runs_check1 CHECK (((status = 'RUNNING'::text) = (finished_at IS NULL))),
    CONSTRAINT dd_runs_status_check CHECK ((status = ANY (ARRAY['RUNNING'::text, 'PASS'::text, 'FAIL'::text, 'ERROR'::text]))),
    CONSTRAINT dd_runs_trigger_check CHECK ((trigger = ANY (ARRAY['SCHEDULED'::text, 'RETRY'::text, 'MANUAL'::text, 'REMEDIATION'::text])))
);
ALTER TABLE public.dd_runs OWNER TO owner;
CREATE FUNCTION public.dd_attempt_fields(r public.dd_runs) RETURNS json
    LANGUAGE sql STABLE
    RETURN json_build_object('run_id', (r).run_id, 'attempt', (r).attempt, 'trigger', (r).trigger, 'audit', NULLIF((r).audit, false), 'scheduled_for', public.dd_time((r).scheduled_for), 'window_start', public.dd_time((r).window_start), 'window_end', CASE WHEN (NOT (r).audit) THEN public.dd_time((r).window_end) ELSE NULL::text END, 'rerun_of_run_id', (r).rerun_of_run_id, 'remediation_reference', (r).remediation_reference);
ALTER FUNCTION public.dd_attempt_fields(r public.dd_runs) OWNER TO owner;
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
    lineage_id uuid NOT NULL,
    operating jsonb DEFAULT '{}'::jsonb NOT NULL,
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
CREATE FUNCTION public.dd_check_succession(run public.dd_runs, latest public.dd_runs) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.dd_clock(request jsonb) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    RETURN COALESCE(((request ->> 'now'::text))::timestamp with time zone, now());
ALTER FUNCTION public.dd_clock(request jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_close(revision public.dd_checks, closing uuid, outcome jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_close(revision public.dd_checks, closing uuid, outcome jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_compared(definition jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    RETURN (definition - ARRAY['statement_timeout_seconds'::text, 'row_limit'::text, 'limit'::text, 'print_rows'::text, 'frequency'::text, 'window_start_seconds'::text, 'window_end_seconds'::text, 'initial_full_scan'::text, 'grace_seconds'::text, 'recheck_delay_seconds'::text, 'recheck_rounds'::text]);
ALTER FUNCTION public.dd_compared(definition jsonb) OWNER TO owner;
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
    audit_passed_at timestamp with time zone,
    overlap_start timestamp with time zone,
    replica_note text,
    CONSTRAINT dd_coverage_state_coverage_status_check CHECK ((coverage_status = ANY (ARRAY['PENDING'::text, 'CONTIGUOUS'::text, 'BLOCKED'::text])))
)
WITH (fillfactor='50');
ALTER TABLE public.dd_coverage_state OWNER TO owner;
CREATE FUNCTION public.dd_cover_by_audits(revision public.dd_checks, state public.dd_coverage_state, run public.dd_runs, resolved boolean) RETURNS public.dd_coverage_state
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_cover_by_audits(revision public.dd_checks, state public.dd_coverage_state, run public.dd_runs, resolved boolean) OWNER TO owner;
CREATE FUNCTION public.dd_cover_by_windows(revision public.dd_checks, state public.dd_coverage_state, run public.dd_runs) RETURNS public.dd_coverage_state
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_cover_by_windows(revision public.dd_checks, state public.dd_coverage_state, run public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_coverage_of(revision public.dd_checks) RETURNS json
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_coverage_of(revision public.dd_checks) OWNER TO owner;
CREATE TABLE public.dd_effective_attempts (
    check_id uuid NOT NULL,
    scheduled_for timestamp with time zone NOT NULL,
    run_id uuid NOT NULL,
    attempt integer NOT NULL,
    status text NOT NULL,
    window_start timestamp with time zone NOT NULL,
    window_end timestamp with time zone NOT NULL,
    retry_after timestamp with time zone,
    audit boolean DEFAULT false NOT NULL,
    accepted boolean DEFAULT false NOT NULL,
    failing_since timestamp with time zone,
    last_failed_at timestamp with time zone,
    unconfirmed_run_id uuid,
    confirmed boolean DEFAULT false NOT NULL,
    announced boolean DEFAULT false NOT NULL
);
ALTER TABLE public.dd_effective_attempts OWNER TO owner;
CREATE FUNCTION public.dd_effective_attempt(run public.dd_runs) RETURNS public.dd_effective_attempts
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_effective_attempt(run public.dd_runs) OWNER TO owner;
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
CREATE FUNCTION public.dd_has_full_scan(revision public.dd_checks) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN COALESCE((((revision).definition ->> 'initial_full_scan'::text) = ANY (ARRAY['true'::text, 'overlap'::text])), false);
ALTER FUNCTION public.dd_has_full_scan(revision public.dd_checks) OWNER TO owner;
CREATE FUNCTION public.dd_import(project jsonb) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'public', 'pg_temp'
    AS $$
DECLARE
    wanted jsonb := project->'checks';
    only_tap text := project->'scope'->>'tap';
    only_target text := project->'scope'->>'target';
    unread_taps jsonb := coalesce(project->'unread_taps', '[]');
    retired uuid[];
    was_blocked uuid[];
    adjusted bigint;
    added bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('ddtools'), hashtext('import'));
    was_blocked := ARRAY(SELECT check_id FROM dd_current_coverage WHERE coverage_status = 'BLOCKED');
    WITH ended AS (
        UPDATE dd_checks SET retired_at = clock_timestamp()
        WHERE is_current AND tap_id = coalesce(only_tap, tap_id) AND target_id = coalesce(only_target, target_id)
          AND (wanted ? full_check_name OR NOT (unread_taps ? tap_id OR unread_taps @> '[null]'))
          AND (wanted->full_check_name->>'config_hash', wanted->full_check_name->'definition')
              IS DISTINCT FROM (config_hash, definition)
        RETURNING check_id
    )
    SELECT array_agg(check_id) INTO retired FROM ended;
    UPDATE dd_checks SET operating = wanted->full_check_name->'operating'
    WHERE is_current AND operating <> wanted->full_check_name->'operating';
    GET DIAGNOSTICS adjusted = ROW_COUNT;
    WITH missing AS MATERIALIZED (
        SELECT gen_random_uuid() AS new_id, name, item, item->'definition' AS new_definition
        FROM jsonb_each(wanted) AS listed (name, item)
        WHERE NOT EXISTS (SELECT FROM dd_checks WHERE full_check_name = name COLLATE "C" AND is_current)
    ), begun AS (
        INSERT INTO dd_checks (check_id, full_check_name, revision, lineage_id, target_id, tap_id,
                               config_hash, definition, operating, verifies_rows)
        SELECT new_id, name,
               (SELECT coalesce(max(revision), 0) + 1 FROM dd_checks WHERE full_check_name = name COLLATE "C"),
               coalesce((SELECT lineage_id FROM dd_checks
                         WHERE full_check_name = name COLLATE "C"
                           AND dd_compared(definition) = dd_compared(new_definition) LIMIT 1), new_id),
               new_definition->>'target_id', new_definition->>'tap_id', item->>'config_hash', new_definition,
               item->'operating', NOT new_definition->'checks' <@ '["schema_compatibility"]'
        FROM missing
        RETURNING check_id
    )
    INSERT INTO dd_coverage_state (check_id) SELECT check_id FROM begun;
    GET DIAGNOSTICS added = ROW_COUNT;
    RETURN json_build_object('added', added, 'adjusted', adjusted, 'retired', (
        SELECT coalesce(json_agg(json_build_object(
            'check', c.full_check_name, 'revision', c.revision, 'superseded', wanted ? c.full_check_name,
            'blocked', c.check_id = ANY (was_blocked),
            'inherited', EXISTS (SELECT FROM dd_inherited_failures WHERE check_id = c.check_id)
        ) ORDER BY c.full_check_name), '[]')
        FROM dd_checks c WHERE c.check_id = ANY (retired)));
END $$;
ALTER FUNCTION public.dd_import(project jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_insert_run(run public.dd_runs, job jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.dd_latest_attempt(run public.dd_runs) RETURNS public.dd_runs
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_latest_attempt(run public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_lock_revision(job jsonb, run public.dd_runs) RETURNS public.dd_checks
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_lock_revision(job jsonb, run public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_make_effective(run public.dd_runs, previous public.dd_effective_attempts) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_make_effective(run public.dd_runs, previous public.dd_effective_attempts) OWNER TO owner;
CREATE FUNCTION public.dd_may_retry(revision public.dd_checks, latest public.dd_runs) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN latest.status = 'ERROR'
        OR latest.status = 'FAIL' AND (latest.unconfirmed OR revision.operating ? 'retry_failed_seconds')
           AND NOT EXISTS (SELECT FROM dd_acceptances WHERE run_id = latest.run_id);
END $$;
ALTER FUNCTION public.dd_may_retry(revision public.dd_checks, latest public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_needs_confirming(revision public.dd_checks, run public.dd_runs, previous public.dd_effective_attempts) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN coalesce((revision.operating->>'confirm_after_seconds')::bigint, 0) > 0
        AND previous.unconfirmed_run_id IS NULL
        AND (previous.confirmed AND previous.scheduled_for = run.scheduled_for) IS NOT TRUE;
END $$;
ALTER FUNCTION public.dd_needs_confirming(revision public.dd_checks, run public.dd_runs, previous public.dd_effective_attempts) OWNER TO owner;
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
        WHEN latest.scheduled_for > run.scheduled_for THEN 'a later audit has replaced it'
        WHEN latest.scheduled_for = run.scheduled_for AND latest.attempt >= run.attempt
            THEN format('attempt %s was already claimed', run.attempt)
        WHEN latest.status = 'RUNNING' AND run.audit THEN format('the audit %s is still running', latest.run_id)
        WHEN latest.status = 'RUNNING' THEN format('run %s has claimed the slot', latest.run_id)
        WHEN run.trigger = 'RETRY' AND NOT dd_may_retry(revision, latest) THEN 'the slot no longer needs a retry'
    END;
END $$;
ALTER FUNCTION public.dd_obstacle(revision public.dd_checks, run public.dd_runs, latest public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_open(revision public.dd_checks, run public.dd_runs, job jsonb) RETURNS text
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_open(revision public.dd_checks, run public.dd_runs, job jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_outcome_fields(r public.dd_runs) RETURNS json
    LANGUAGE sql STABLE
    AS $$
    SELECT json_build_object(
        'status', r.status, 'reason', r.reason,
        'results', (
            SELECT coalesce(json_agg(json_build_object(
                'type', check_type, 'status', status, 'source', source_value, 'target', target_value,
                'source_seconds', source_seconds, 'target_seconds', target_seconds, 'error', error
            ) ORDER BY position), '[]')
            FROM dd_results WHERE run_id = r.run_id),
        'started_at', dd_time(r.started_at), 'finished_at', dd_time(r.finished_at),
        'preflight', (SELECT evidence FROM dd_preflights WHERE run_id = r.run_id),
        'rows', r.row_counts, 'interrupted', nullif(r.interrupted, false),
        'unconfirmed', nullif(r.unconfirmed, false),
        'source_newest', dd_time(r.source_newest), 'target_newest', dd_time(r.target_newest),
        'accepted', nullif(a.run_id IS NOT NULL, false), 'accepted_at', dd_time(a.accepted_at),
        'accepted_reference', a.remediation_reference)
    FROM (SELECT) one LEFT JOIN dd_acceptances a ON a.run_id = r.run_id
$$;
ALTER FUNCTION public.dd_outcome_fields(r public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_recall_fingerprints(asked jsonb) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'public', 'pg_temp'
    AS $$
DECLARE
    lineage uuid := (SELECT lineage_id FROM dd_checks WHERE check_id = (asked->>'check_id')::uuid);
    to_confirm uuid := (
        SELECT e.unconfirmed_run_id FROM dd_runs r JOIN dd_effective_attempts e USING (check_id)
        WHERE r.run_id = (asked->>'run_id')::uuid AND r.trigger IN ('RETRY', 'SCHEDULED') AND e.audit);
    earlier json;
BEGIN
    SELECT json_build_object(
               'salt', encode(f.salt, 'hex'), 'basis', f.basis, 'complete', f.complete,
               'entries', encode(f.entries, 'hex'),
               'confirms', CASE WHEN r.run_id = to_confirm THEN dd_time(r.as_of) END)
    INTO earlier
    FROM dd_fingerprints f JOIN dd_runs r USING (run_id)
    WHERE f.lineage_id = lineage AND r.status <> 'RUNNING'
    ORDER BY r.finished_at DESC LIMIT 1;
    RETURN json_build_object('now', dd_time(clock_timestamp()), 'earlier', earlier);
END $$;
ALTER FUNCTION public.dd_recall_fingerprints(asked jsonb) OWNER TO owner;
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
CREATE FUNCTION public.dd_replace_fingerprints(revision public.dd_checks, run public.dd_runs, previous public.dd_effective_attempts) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF run.status = 'ERROR' THEN
        DELETE FROM dd_fingerprints WHERE run_id = run.run_id;
    ELSIF EXISTS (SELECT FROM dd_fingerprints WHERE run_id = run.run_id) THEN
        DELETE FROM dd_fingerprints f USING dd_runs r
        WHERE f.lineage_id = revision.lineage_id AND r.run_id = f.run_id
          AND r.run_id <> run.run_id AND r.status <> 'RUNNING';
    ELSIF run.status = 'PASS' AND (run.row_counts->>'in_flight')::numeric > 0
        AND (previous.failing_since IS NOT NULL
             OR EXISTS (SELECT FROM dd_inherited_failures WHERE heir_id = run.check_id AND audit)) THEN
        PERFORM dd_refuse('it follows a failed audit and excuses rows as in flight, which needs ddprobe --claim');
    END IF;
END $$;
ALTER FUNCTION public.dd_replace_fingerprints(revision public.dd_checks, run public.dd_runs, previous public.dd_effective_attempts) OWNER TO owner;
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
            WHERE check_id = run.check_id AND scheduled_for = run.scheduled_for AND audit = run.audit
              AND NOT interrupted);
END $$;
ALTER FUNCTION public.dd_retry_after(run public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_revision_fields(c public.dd_checks) RETURNS json
    LANGUAGE sql STABLE
    RETURN json_build_object('definition', ((c).definition || (c).operating), 'config_hash', (c).config_hash, 'check_id', (c).check_id, 'revision', (c).revision, 'current', (c).is_current);
ALTER FUNCTION public.dd_revision_fields(c public.dd_checks) OWNER TO owner;
CREATE FUNCTION public.dd_run_of(job jsonb) RETURNS public.dd_runs
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_run_of(job jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_selected(request jsonb) RETURNS SETOF public.dd_checks
    LANGUAGE sql STABLE
    AS $$
    SELECT * FROM dd_checks
    WHERE target_id = coalesce(request->>'target', target_id)
      AND tap_id = coalesce(request->>'tap', tap_id)
      AND (request->>'check' IS NULL OR request->>'check' = check_id::text
           OR right('/' || full_check_name, length(request->>'check') + 1) = '/' || (request->>'check'))
      AND (request->>'run_id' IS NULL
           OR check_id = (SELECT check_id FROM dd_runs WHERE run_id = (request->>'run_id')::uuid))
$$;
ALTER FUNCTION public.dd_selected(request jsonb) OWNER TO owner;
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
CREATE FUNCTION public.dd_store_coverage(was public.dd_coverage_state, state public.dd_coverage_state, cause uuid) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_store_coverage(was public.dd_coverage_state, state public.dd_coverage_state, cause uuid) OWNER TO owner;
CREATE FUNCTION public.dd_store_fingerprints(seen jsonb) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'public', 'pg_temp'
    AS $$
DECLARE
    run dd_runs;
BEGIN
    SELECT * INTO run FROM dd_runs WHERE run_id = (seen->>'run_id')::uuid AND audit AND status = 'RUNNING' FOR SHARE;
    IF NOT FOUND THEN
        PERFORM dd_refuse('the run is no longer RUNNING');
    END IF;
    INSERT INTO dd_fingerprints (run_id, lineage_id, salt, basis, complete, entries)
    SELECT run.run_id, lineage_id, decode(seen->>'salt', 'hex'), seen->>'basis', (seen->>'complete')::boolean,
           decode(seen->>'entries', 'hex')
    FROM dd_checks WHERE check_id = run.check_id;
    RETURN '{}';
END $$;
ALTER FUNCTION public.dd_store_fingerprints(seen jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_unbroken_through(revision public.dd_checks, reach timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_unbroken_through(revision public.dd_checks, reach timestamp with time zone) OWNER TO owner;
CREATE FUNCTION public.dd_unresolved(request jsonb) RETURNS SETOF public.dd_effective_attempts
    LANGUAGE sql STABLE
    AS $$
    SELECT e.* FROM dd_selected(request) c JOIN dd_effective_attempts e USING (check_id)
    WHERE e.status <> 'PASS' AND NOT e.accepted
      AND (c.is_current OR request @> '{"versioned": true}'
           OR e.run_id IN (SELECT run_id FROM dd_inherited_failures))
$$;
ALTER FUNCTION public.dd_unresolved(request jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_update_coverage(revision public.dd_checks, run public.dd_runs) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_update_coverage(revision public.dd_checks, run public.dd_runs) OWNER TO owner;
CREATE FUNCTION public.dd_waive(revision public.dd_checks, run public.dd_runs, acceptance jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_waive(revision public.dd_checks, run public.dd_runs, acceptance jsonb) OWNER TO owner;
CREATE FUNCTION public.dd_window_fits(revision public.dd_checks, run public.dd_runs) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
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
ALTER FUNCTION public.dd_window_fits(revision public.dd_checks, run public.dd_runs) OWNER TO owner;
CREATE TABLE public.dd_acceptances (
    run_id uuid NOT NULL,
    check_id uuid NOT NULL,
    remediation_reference text NOT NULL,
    accepted_by text NOT NULL,
    accepted_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
ALTER TABLE public.dd_acceptances OWNER TO owner;
CREATE TABLE public.dd_coverage_events (
    event_id bigint NOT NULL,
    check_id uuid NOT NULL,
    run_id uuid NOT NULL,
    recorded_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    previous_status text NOT NULL,
    previous_verified_through timestamp with time zone,
    coverage_status text NOT NULL,
    coverage_start timestamp with time zone,
    verified_through timestamp with time zone,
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
CREATE VIEW public.dd_inherited_failures AS
 SELECT heir.check_id AS heir_id,
    earlier.check_id,
    earlier.revision,
    failed.run_id,
    failed.audit,
    failed.scheduled_for,
    failed.last_failed_at
   FROM (((public.dd_checks heir
     JOIN public.dd_checks earlier ON (((earlier.lineage_id = heir.lineage_id) AND (NOT earlier.is_current))))
     CROSS JOIN LATERAL ( SELECT COALESCE(max(dd_coverage_state.audit_passed_at), '-infinity'::timestamp with time zone) AS at
           FROM (public.dd_checks
             JOIN public.dd_coverage_state USING (check_id))
          WHERE (dd_checks.lineage_id = heir.lineage_id)) cleared)
     JOIN public.dd_effective_attempts failed ON (((failed.check_id = earlier.check_id) AND (failed.last_failed_at > cleared.at))))
  WHERE heir.is_current;
ALTER TABLE public.dd_inherited_failures OWNER TO owner;
CREATE VIEW public.dd_current_coverage AS
 SELECT c.full_check_name,
    COALESCE(s.overlap_start, s.coverage_start) AS coverage_start,
    GREATEST(s.overlap_start, s.verified_through) AS verified_through,
        CASE
            WHEN ((s.coverage_status = 'CONTIGUOUS'::text) AND (inherited.run_id IS NOT NULL)) THEN 'BLOCKED'::text
            ELSE s.coverage_status
        END AS coverage_status,
    COALESCE(s.blocking_run_id, inherited.run_id) AS blocking_run_id,
    s.verified_at,
    s.observed_through,
    ( SELECT dd_runs.status
           FROM public.dd_runs
          WHERE (dd_runs.run_id = COALESCE(s.blocking_run_id, inherited.run_id))) AS blocking_status,
    c.verifies_rows,
    c.target_id,
    c.tap_id,
    c.check_id,
    c.revision,
    audit.as_of AS audited_at,
    audit.status AS audit_status,
    audit.run_id AS audit_run_id,
    (( SELECT count(*) AS count
           FROM public.dd_effective_attempts
          WHERE ((dd_effective_attempts.check_id = c.check_id) AND (NOT dd_effective_attempts.audit) AND (dd_effective_attempts.status <> 'PASS'::text) AND (NOT dd_effective_attempts.accepted))) + ( SELECT count(*) AS count
           FROM public.dd_inherited_failures
          WHERE ((dd_inherited_failures.heir_id = c.check_id) AND (NOT dd_inherited_failures.audit)))) AS unresolved,
    ( SELECT count(*) AS count
           FROM (public.dd_checks
             JOIN public.dd_acceptances USING (check_id))
          WHERE (dd_checks.full_check_name = c.full_check_name)) AS accepted,
    inherited.revision AS inherited_from,
    s.replica_note
   FROM (((public.dd_checks c
     JOIN public.dd_coverage_state s USING (check_id))
     LEFT JOIN LATERAL ( SELECT dd_inherited_failures.run_id,
            dd_inherited_failures.revision
           FROM public.dd_inherited_failures
          WHERE (dd_inherited_failures.heir_id = c.check_id)
          ORDER BY dd_inherited_failures.last_failed_at
         LIMIT 1) inherited ON (true))
     LEFT JOIN LATERAL ( SELECT r.run_id,
            r.as_of,
            r.status
           FROM (public.dd_effective_attempts e
             JOIN public.dd_runs r USING (run_id))
          WHERE ((e.check_id = c.check_id) AND e.audit)
         LIMIT 1) audit ON (true))
  WHERE c.is_current;
ALTER TABLE public.dd_current_coverage OWNER TO owner;
CREATE TABLE public.dd_fingerprints (
    run_id uuid NOT NULL,
    lineage_id uuid NOT NULL,
    salt bytea NOT NULL,
    basis text NOT NULL,
    complete boolean NOT NULL,
    entries bytea NOT NULL
);
ALTER TABLE public.dd_fingerprints OWNER TO owner;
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
    c.revision,
    failed.audit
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
COPY public.dd_acceptances (run_id, check_id, remediation_reference, accepted_by, accepted_at) FROM stdin;
138237a9-5f1e-4de7-a502-61ee34175ef1	85c68e69-24f2-4aaa-ad4b-a23d643010dd	TICKET-1	vm:23128	2026-12-31 08:42:26.184946+05:45
bccc63af-f2fa-4da0-9e99-77566ef91ef2	b4b0c05a-4266-4f54-a56a-69825e3c1176	TICKET-2	vm:23395	2026-12-31 08:42:27.555832+05:45
\.
COPY public.dd_checks (check_id, full_check_name, revision, target_id, tap_id, config_hash, definition, verifies_rows, created_at, retired_at, lineage_id, operating) FROM stdin;
b4b0c05a-4266-4f54-a56a-69825e3c1176	dwh/shop/public/orders	1	dwh	shop	b670d3a2da3a7a3fa8ee93a9b34c5d453d522842150e9bcab7602e9cac04df94	{"check": "dwh/shop/public/orders", "checks": ["schema_compatibility", "row_count", "row_checksum"], "tap_id": "shop", "frequency": "0 * * * *", "target_id": "dwh", "key_columns": ["id"], "source_zone": "UTC", "column_rules": {"amount": {"within": "0.01"}, "status": {"tolerate": ["empty-as-null"], "source_expr": "lower(status)"}}, "source_table": "orders", "target_table": "orders", "source_schema": "public", "target_schema": "public", "compare_columns": "*", "timestamp_column": "updated_at", "source_connection": "tap:shop", "target_connection": "target:dwh", "window_start_seconds": 3600}	t	2026-12-31 08:42:22.91501+05:45	\N	b4b0c05a-4266-4f54-a56a-69825e3c1176	{"hash": "client", "audit_frequency": "30 2 * * *", "confirm_after_seconds": 5400}
85c68e69-24f2-4aaa-ad4b-a23d643010dd	dwh/shop/public/countries	1	dwh	shop	7c08048920234ed855adbb28bfb4463ef607b22c37ddf8ac0ac86b6002f06f74	{"check": "dwh/shop/public/countries", "checks": ["schema_compatibility", "row_count", "row_checksum"], "tap_id": "shop", "target_id": "dwh", "source_table": "countries", "target_table": "countries", "source_schema": "public", "target_schema": "public", "compare_columns": "*", "source_connection": "tap:shop", "target_connection": "target:dwh"}	t	2026-12-31 08:42:22.918282+05:45	\N	85c68e69-24f2-4aaa-ad4b-a23d643010dd	{"settle_seconds": 1, "audit_frequency": "30 2 * * *", "retry_failed_seconds": 86400}
c9cfa9db-3d8e-4d86-b425-b7aead50668b	dwh/shop/public/refunds	1	dwh	shop	51f3b3518875830230508bc9e62318a09c38c845ef1ae8013a146ea55b51acb7	{"check": "dwh/shop/public/refunds", "checks": ["schema_compatibility", "row_count", "row_checksum"], "tap_id": "shop", "frequency": "0 * * * *", "target_id": "dwh", "source_table": "refunds", "target_table": "refunds", "target_where": "amount > 0", "source_schema": "public", "target_schema": "public", "compare_columns": "*", "timestamp_column": "updated_at", "initial_full_scan": "overlap", "source_connection": "tap:shop", "target_connection": "target:dwh", "window_start_seconds": 3600, "statement_timeout_seconds": 60}	t	2026-12-31 08:42:22.918257+05:45	2026-12-31 08:42:27.81718+05:45	c9cfa9db-3d8e-4d86-b425-b7aead50668b	{"connections": 2, "detect_stall": false, "audit_frequency": "30 2 * * *"}
d1b365ce-dc32-49c8-b9be-cd522e0af62b	dwh/shop/public/refunds	2	dwh	shop	705496737ecec34672ebc36f30be9c66655107710243c92f330bf926e0e03e31	{"check": "dwh/shop/public/refunds", "checks": ["schema_compatibility", "row_count", "row_checksum"], "tap_id": "shop", "frequency": "0 * * * *", "target_id": "dwh", "source_table": "refunds", "target_table": "refunds", "target_where": "amount > 0", "source_schema": "public", "target_schema": "public", "compare_columns": "*", "timestamp_column": "updated_at", "initial_full_scan": "overlap", "source_connection": "tap:shop", "target_connection": "target:dwh", "window_start_seconds": 3600, "statement_timeout_seconds": 120}	t	2026-12-31 08:42:27.820164+05:45	\N	c9cfa9db-3d8e-4d86-b425-b7aead50668b	{"connections": 2, "detect_stall": false, "audit_frequency": "30 2 * * *"}
\.
COPY public.dd_coverage_events (event_id, check_id, run_id, recorded_at, previous_status, previous_verified_through, coverage_status, coverage_start, verified_through, blocking_run_id) FROM stdin;
1	85c68e69-24f2-4aaa-ad4b-a23d643010dd	e3062906-b78c-4745-8666-5acdda608d9d	2026-12-31 08:42:23.564448+05:45	PENDING	\N	CONTIGUOUS	-infinity	2026-12-31 08:42:23.336631+05:45	\N
2	b4b0c05a-4266-4f54-a56a-69825e3c1176	1b436c22-5938-4e73-859e-5131ae69be56	2026-12-31 08:42:23.580094+05:45	PENDING	\N	CONTIGUOUS	2020-01-01 05:45:00+05:45	2020-01-01 06:45:00+05:45	\N
3	b4b0c05a-4266-4f54-a56a-69825e3c1176	4b3ad593-6d3f-4903-9601-9f719b3d819d	2026-12-31 08:42:23.601637+05:45	CONTIGUOUS	2020-01-01 06:45:00+05:45	BLOCKED	2020-01-01 05:45:00+05:45	2020-01-01 06:45:00+05:45	4b3ad593-6d3f-4903-9601-9f719b3d819d
4	c9cfa9db-3d8e-4d86-b425-b7aead50668b	86e7e5dd-8817-43a8-a39f-7de95f81f8a0	2026-12-31 08:42:23.690168+05:45	PENDING	\N	CONTIGUOUS	-infinity	2020-01-01 06:45:00+05:45	\N
5	85c68e69-24f2-4aaa-ad4b-a23d643010dd	138237a9-5f1e-4de7-a502-61ee34175ef1	2026-12-31 08:42:25.52033+05:45	CONTIGUOUS	2026-12-31 08:42:23.336631+05:45	BLOCKED	-infinity	2026-12-31 08:42:23.336631+05:45	138237a9-5f1e-4de7-a502-61ee34175ef1
6	b4b0c05a-4266-4f54-a56a-69825e3c1176	44a930b5-0109-4acc-8d81-90158da3e7cd	2026-12-31 08:42:25.557185+05:45	BLOCKED	2020-01-01 06:45:00+05:45	BLOCKED	2020-01-01 05:45:00+05:45	2020-01-01 07:45:00+05:45	4b3ad593-6d3f-4903-9601-9f719b3d819d
7	b4b0c05a-4266-4f54-a56a-69825e3c1176	b30fbfb2-5c2e-4641-831c-46dd98878b8d	2026-12-31 08:42:25.598726+05:45	BLOCKED	2020-01-01 07:45:00+05:45	BLOCKED	2020-01-01 05:45:00+05:45	2020-01-01 08:45:00+05:45	4b3ad593-6d3f-4903-9601-9f719b3d819d
8	b4b0c05a-4266-4f54-a56a-69825e3c1176	1bb9719d-1382-424c-b673-576ca225e650	2026-12-31 08:42:25.62009+05:45	BLOCKED	2020-01-01 08:45:00+05:45	BLOCKED	2020-01-01 05:45:00+05:45	2020-01-01 08:45:00+05:45	1bb9719d-1382-424c-b673-576ca225e650
9	c9cfa9db-3d8e-4d86-b425-b7aead50668b	df93b7b5-6976-4944-a4a7-e742068250c3	2026-12-31 08:42:25.707241+05:45	CONTIGUOUS	2020-01-01 06:45:00+05:45	CONTIGUOUS	-infinity	2020-01-01 07:45:00+05:45	\N
10	c9cfa9db-3d8e-4d86-b425-b7aead50668b	adf78676-39d0-4a08-9589-ff3181da83dc	2026-12-31 08:42:25.730331+05:45	CONTIGUOUS	2020-01-01 07:45:00+05:45	CONTIGUOUS	-infinity	2020-01-01 08:45:00+05:45	\N
11	85c68e69-24f2-4aaa-ad4b-a23d643010dd	138237a9-5f1e-4de7-a502-61ee34175ef1	2026-12-31 08:42:26.194296+05:45	BLOCKED	2026-12-31 08:42:23.336631+05:45	CONTIGUOUS	-infinity	2026-12-31 08:42:24.276896+05:45	\N
12	b4b0c05a-4266-4f54-a56a-69825e3c1176	bccc63af-f2fa-4da0-9e99-77566ef91ef2	2026-12-31 08:42:27.051499+05:45	BLOCKED	2020-01-01 08:45:00+05:45	BLOCKED	2020-01-01 05:45:00+05:45	2020-01-01 08:45:00+05:45	bccc63af-f2fa-4da0-9e99-77566ef91ef2
13	c9cfa9db-3d8e-4d86-b425-b7aead50668b	558cdaa7-821c-4d29-8087-92e64615cd30	2026-12-31 08:42:27.190612+05:45	CONTIGUOUS	2020-01-01 08:45:00+05:45	BLOCKED	-infinity	2020-01-01 08:45:00+05:45	558cdaa7-821c-4d29-8087-92e64615cd30
14	b4b0c05a-4266-4f54-a56a-69825e3c1176	bccc63af-f2fa-4da0-9e99-77566ef91ef2	2026-12-31 08:42:27.591871+05:45	BLOCKED	2020-01-01 08:45:00+05:45	BLOCKED	2020-01-01 05:45:00+05:45	2020-01-01 09:45:00+05:45	1bb9719d-1382-424c-b673-576ca225e650
15	b4b0c05a-4266-4f54-a56a-69825e3c1176	064dc98a-0fde-4a54-b3df-815d125080db	2026-12-31 08:42:28.669653+05:45	BLOCKED	2020-01-01 09:45:00+05:45	BLOCKED	2020-01-01 05:45:00+05:45	2020-01-01 10:45:00+05:45	1bb9719d-1382-424c-b673-576ca225e650
16	d1b365ce-dc32-49c8-b9be-cd522e0af62b	e0bed276-1a4d-448a-bd9b-e66eecc73be8	2026-12-31 08:42:28.785143+05:45	PENDING	\N	CONTIGUOUS	-infinity	2020-01-01 10:45:00+05:45	\N
\.
COPY public.dd_coverage_state (check_id, coverage_status, coverage_start, verified_through, blocking_run_id, verified_at, unbroken_through, observed_through, attempted_slots, audit_passed_at, overlap_start, replica_note) FROM stdin;
d1b365ce-dc32-49c8-b9be-cd522e0af62b	CONTIGUOUS	-infinity	2020-01-01 10:45:00+05:45	\N	2026-12-31 08:42:28.78498+05:45	2020-01-01 10:45:00+05:45	2020-01-01 10:45:00+05:45	{["2020-01-01 10:45:00+05:45","2020-01-01 11:45:00+05:45")}	\N	2020-01-01 05:55:00+05:45	\N
85c68e69-24f2-4aaa-ad4b-a23d643010dd	CONTIGUOUS	-infinity	2026-12-31 08:42:24.276896+05:45	\N	2026-12-31 08:42:26.189563+05:45	\N	2026-12-31 08:42:24.276896+05:45	{}	2026-12-31 08:42:23.336631+05:45	\N	\N
c9cfa9db-3d8e-4d86-b425-b7aead50668b	BLOCKED	-infinity	2020-01-01 08:45:00+05:45	558cdaa7-821c-4d29-8087-92e64615cd30	2026-12-31 08:42:25.730146+05:45	2020-01-01 09:45:00+05:45	2020-01-01 09:45:00+05:45	{["2020-01-01 06:45:00+05:45","2020-01-01 10:45:00+05:45")}	2026-12-31 08:42:25.7231+05:45	2020-01-01 05:55:00+05:45	\N
b4b0c05a-4266-4f54-a56a-69825e3c1176	BLOCKED	2020-01-01 05:45:00+05:45	2020-01-01 10:45:00+05:45	1bb9719d-1382-424c-b673-576ca225e650	2026-12-31 08:42:28.668935+05:45	2020-01-01 10:45:00+05:45	2020-01-01 10:45:00+05:45	{["2020-01-01 06:45:00+05:45","2020-01-01 11:45:00+05:45")}	\N	\N	\N
\.
COPY public.dd_effective_attempts (check_id, scheduled_for, run_id, attempt, status, window_start, window_end, retry_after, audit, accepted, failing_since, last_failed_at, unconfirmed_run_id, confirmed, announced) FROM stdin;
b4b0c05a-4266-4f54-a56a-69825e3c1176	2020-01-01 06:45:00+05:45	1b436c22-5938-4e73-859e-5131ae69be56	1	PASS	2020-01-01 05:45:00+05:45	2020-01-01 06:45:00+05:45	\N	f	f	\N	\N	\N	f	f
c9cfa9db-3d8e-4d86-b425-b7aead50668b	2020-01-01 06:45:00+05:45	86e7e5dd-8817-43a8-a39f-7de95f81f8a0	1	PASS	-infinity	2020-01-01 06:45:00+05:45	\N	f	f	\N	\N	\N	f	f
b4b0c05a-4266-4f54-a56a-69825e3c1176	2020-01-01 07:45:00+05:45	44a930b5-0109-4acc-8d81-90158da3e7cd	1	PASS	2020-01-01 06:45:00+05:45	2020-01-01 07:45:00+05:45	\N	f	f	\N	\N	\N	f	f
b4b0c05a-4266-4f54-a56a-69825e3c1176	2020-01-01 08:45:00+05:45	b30fbfb2-5c2e-4641-831c-46dd98878b8d	1	PASS	2020-01-01 07:45:00+05:45	2020-01-01 08:45:00+05:45	\N	f	f	\N	\N	\N	f	f
b4b0c05a-4266-4f54-a56a-69825e3c1176	2020-01-01 08:15:00+05:45	1bb9719d-1382-424c-b673-576ca225e650	1	FAIL	-infinity	2020-01-01 08:15:00+05:45	\N	t	f	2020-01-01 06:45:00+05:45	2026-12-31 08:42:25.618776+05:45	\N	t	t
c9cfa9db-3d8e-4d86-b425-b7aead50668b	2020-01-01 07:45:00+05:45	df93b7b5-6976-4944-a4a7-e742068250c3	1	PASS	2020-01-01 06:45:00+05:45	2020-01-01 07:45:00+05:45	\N	f	f	\N	\N	\N	f	f
c9cfa9db-3d8e-4d86-b425-b7aead50668b	2020-01-01 08:45:00+05:45	adf78676-39d0-4a08-9589-ff3181da83dc	1	PASS	2020-01-01 07:45:00+05:45	2020-01-01 08:45:00+05:45	\N	f	f	\N	\N	\N	f	f
c9cfa9db-3d8e-4d86-b425-b7aead50668b	2020-01-01 08:15:00+05:45	59820868-28b2-4b4e-a372-2accada4afd1	1	PASS	-infinity	2020-01-01 08:15:00+05:45	\N	t	f	\N	\N	\N	f	f
85c68e69-24f2-4aaa-ad4b-a23d643010dd	2020-01-01 08:15:00+05:45	138237a9-5f1e-4de7-a502-61ee34175ef1	1	FAIL	-infinity	2020-01-01 08:15:00+05:45	\N	t	t	\N	\N	\N	f	f
c9cfa9db-3d8e-4d86-b425-b7aead50668b	2020-01-01 09:45:00+05:45	558cdaa7-821c-4d29-8087-92e64615cd30	1	FAIL	2020-01-01 08:45:00+05:45	2020-01-01 09:45:00+05:45	\N	f	f	2020-01-01 09:45:00+05:45	2026-12-31 08:42:27.183393+05:45	\N	t	t
b4b0c05a-4266-4f54-a56a-69825e3c1176	2020-01-01 09:45:00+05:45	bccc63af-f2fa-4da0-9e99-77566ef91ef2	1	FAIL	2020-01-01 08:45:00+05:45	2020-01-01 09:45:00+05:45	\N	f	t	\N	\N	\N	f	f
b4b0c05a-4266-4f54-a56a-69825e3c1176	2020-01-01 10:45:00+05:45	064dc98a-0fde-4a54-b3df-815d125080db	1	PASS	2020-01-01 09:45:00+05:45	2020-01-01 10:45:00+05:45	\N	f	f	\N	\N	\N	f	f
d1b365ce-dc32-49c8-b9be-cd522e0af62b	2020-01-01 10:45:00+05:45	e0bed276-1a4d-448a-bd9b-e66eecc73be8	1	PASS	-infinity	2020-01-01 10:45:00+05:45	\N	f	f	\N	\N	\N	f	f
\.
COPY public.dd_fingerprints (run_id, lineage_id, salt, basis, complete, entries) FROM stdin;
138237a9-5f1e-4de7-a502-61ee34175ef1	85c68e69-24f2-4aaa-ad4b-a23d643010dd	\\x5bbaa3c4193de1144877a554ef4cbd5c	374131c7fb0d1322	t	\\x26534adf9fbadc18182a6dfa1cd8a56a000663e52ecfbd0f
1bb9719d-1382-424c-b673-576ca225e650	b4b0c05a-4266-4f54-a56a-69825e3c1176	\\x3e3b5f50639d832c881301a124c42ae9	33a97a002e87379e	t	\\xe8c31441e10f17b16f9ff3e89fee5c60000663e52ec3b98a
59820868-28b2-4b4e-a372-2accada4afd1	c9cfa9db-3d8e-4d86-b425-b7aead50668b	\\xd6a1bc5907146bac8080780cb89c5e6d		t	\\x
\.
COPY public.dd_preflights (run_id, check_id, status, table_rows, row_limit, has_leading_index, evidence) FROM stdin;
e3062906-b78c-4745-8666-5acdda608d9d	85c68e69-24f2-4aaa-ad4b-a23d643010dd	PASS	5	100000	f	{"status": "PASS", "indexes": [{"name": "countries_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}], "findings": ["there is no timestamp column, so the whole table is read"], "row_limit": 100000, "table_rows": 5, "has_leading_index": false, "table_rows_guessed": false}
1b436c22-5938-4e73-859e-5131ae69be56	b4b0c05a-4266-4f54-a56a-69825e3c1176	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
4b3ad593-6d3f-4903-9601-9f719b3d819d	b4b0c05a-4266-4f54-a56a-69825e3c1176	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
86e7e5dd-8817-43a8-a39f-7de95f81f8a0	c9cfa9db-3d8e-4d86-b425-b7aead50668b	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "refunds_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "refunds_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": ["updated_at has no time zone and is read as UTC, but the server's zone is Asia/Kathmandu; set source_zone and target_zone to the zone that it is written in"], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
cd43897d-55a6-441c-916a-f6b80f88c46f	c9cfa9db-3d8e-4d86-b425-b7aead50668b	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "refunds_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "refunds_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": ["updated_at has no time zone and is read as UTC, but the server's zone is Asia/Kathmandu; set source_zone and target_zone to the zone that it is written in"], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
138237a9-5f1e-4de7-a502-61ee34175ef1	85c68e69-24f2-4aaa-ad4b-a23d643010dd	PASS	5	100000	f	{"status": "PASS", "indexes": [{"name": "countries_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}], "findings": ["there is no timestamp column, so the whole table is read"], "row_limit": 100000, "table_rows": 5, "has_leading_index": false, "table_rows_guessed": false}
44a930b5-0109-4acc-8d81-90158da3e7cd	b4b0c05a-4266-4f54-a56a-69825e3c1176	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
b30fbfb2-5c2e-4641-831c-46dd98878b8d	b4b0c05a-4266-4f54-a56a-69825e3c1176	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
1bb9719d-1382-424c-b673-576ca225e650	b4b0c05a-4266-4f54-a56a-69825e3c1176	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
df93b7b5-6976-4944-a4a7-e742068250c3	c9cfa9db-3d8e-4d86-b425-b7aead50668b	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "refunds_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "refunds_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": ["updated_at has no time zone and is read as UTC, but the server's zone is Asia/Kathmandu; set source_zone and target_zone to the zone that it is written in"], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
adf78676-39d0-4a08-9589-ff3181da83dc	c9cfa9db-3d8e-4d86-b425-b7aead50668b	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "refunds_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "refunds_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": ["updated_at has no time zone and is read as UTC, but the server's zone is Asia/Kathmandu; set source_zone and target_zone to the zone that it is written in"], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
59820868-28b2-4b4e-a372-2accada4afd1	c9cfa9db-3d8e-4d86-b425-b7aead50668b	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "refunds_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "refunds_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": ["updated_at has no time zone and is read as UTC, but the server's zone is Asia/Kathmandu; set source_zone and target_zone to the zone that it is written in"], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
bccc63af-f2fa-4da0-9e99-77566ef91ef2	b4b0c05a-4266-4f54-a56a-69825e3c1176	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
558cdaa7-821c-4d29-8087-92e64615cd30	c9cfa9db-3d8e-4d86-b425-b7aead50668b	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "refunds_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "refunds_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": ["updated_at has no time zone and is read as UTC, but the server's zone is Asia/Kathmandu; set source_zone and target_zone to the zone that it is written in"], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
064dc98a-0fde-4a54-b3df-815d125080db	b4b0c05a-4266-4f54-a56a-69825e3c1176	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "orders_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "orders_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": [], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
e0bed276-1a4d-448a-bd9b-e66eecc73be8	d1b365ce-dc32-49c8-b9be-cd522e0af62b	PASS	30	100000	t	{"status": "PASS", "indexes": [{"name": "refunds_pkey", "unique": true, "usable": true, "columns": ["id"], "problem": null}, {"name": "refunds_updated_at_idx", "unique": false, "usable": true, "columns": ["updated_at"], "problem": null}], "findings": ["updated_at has no time zone and is read as UTC, but the server's zone is Asia/Kathmandu; set source_zone and target_zone to the zone that it is written in"], "row_limit": 100000, "table_rows": 30, "has_leading_index": true, "table_rows_guessed": false}
\.
COPY public.dd_results (run_id, "position", check_type, status, source_value, target_value, source_seconds, target_seconds, error) FROM stdin;
e3062906-b78c-4745-8666-5acdda608d9d	1	schema_compatibility	PASS	2	2	0	0	\N
e3062906-b78c-4745-8666-5acdda608d9d	2	row_count	PASS	5	5	0.001	0.001	\N
e3062906-b78c-4745-8666-5acdda608d9d	3	row_checksum	PASS	3711832837092648663	3711832837092648663	0.001	0.001	\N
1b436c22-5938-4e73-859e-5131ae69be56	1	schema_compatibility	PASS	4	4	0	0	\N
1b436c22-5938-4e73-859e-5131ae69be56	2	row_count	PASS	3	3	0.005	0.001	\N
1b436c22-5938-4e73-859e-5131ae69be56	3	row_checksum	PASS	13838849916907345181	13838849916907345181	0.005	0.001	\N
4b3ad593-6d3f-4903-9601-9f719b3d819d	1	schema_compatibility	PASS	4	4	0	0	\N
4b3ad593-6d3f-4903-9601-9f719b3d819d	2	row_count	PASS	30	30	0.001	0.001	\N
4b3ad593-6d3f-4903-9601-9f719b3d819d	3	row_checksum	FAIL	12587190624452884363	9746095578551266207	0.001	0.001	\N
86e7e5dd-8817-43a8-a39f-7de95f81f8a0	1	schema_compatibility	PASS	4	4	0	0	\N
86e7e5dd-8817-43a8-a39f-7de95f81f8a0	2	row_count	PASS	3	3	0.003	0.001	\N
86e7e5dd-8817-43a8-a39f-7de95f81f8a0	3	row_checksum	PASS	8661778391845344643	8661778391845344643	0.003	0.001	\N
cd43897d-55a6-441c-916a-f6b80f88c46f	1	schema_compatibility	PASS	4	4	0	0	\N
cd43897d-55a6-441c-916a-f6b80f88c46f	2	row_count	PASS	30	30	0.012	0.006	\N
cd43897d-55a6-441c-916a-f6b80f88c46f	3	row_checksum	PASS	9390926775384700399	9390926775384700399	0.012	0.006	\N
138237a9-5f1e-4de7-a502-61ee34175ef1	1	schema_compatibility	PASS	2	2	0	0	\N
138237a9-5f1e-4de7-a502-61ee34175ef1	2	row_count	PASS	5	5	0.001	0.002	\N
138237a9-5f1e-4de7-a502-61ee34175ef1	3	row_checksum	FAIL	3711832837092648663	7669510976287644721	0.001	0.002	\N
44a930b5-0109-4acc-8d81-90158da3e7cd	1	schema_compatibility	PASS	4	4	0	0	\N
44a930b5-0109-4acc-8d81-90158da3e7cd	2	row_count	PASS	3	3	0.005	0.003	\N
44a930b5-0109-4acc-8d81-90158da3e7cd	3	row_checksum	PASS	15026975700604428232	15026975700604428232	0.005	0.003	\N
b30fbfb2-5c2e-4641-831c-46dd98878b8d	1	schema_compatibility	PASS	4	4	0	0	\N
b30fbfb2-5c2e-4641-831c-46dd98878b8d	2	row_count	PASS	3	3	0.001	0.001	\N
b30fbfb2-5c2e-4641-831c-46dd98878b8d	3	row_checksum	PASS	5277393291726209934	5277393291726209934	0.001	0.001	\N
1bb9719d-1382-424c-b673-576ca225e650	1	schema_compatibility	PASS	4	4	0	0	\N
1bb9719d-1382-424c-b673-576ca225e650	2	row_count	PASS	30	30	0.003	0.003	\N
1bb9719d-1382-424c-b673-576ca225e650	3	row_checksum	FAIL	12587190624452884363	9746095578551266207	0.003	0.003	\N
df93b7b5-6976-4944-a4a7-e742068250c3	1	schema_compatibility	PASS	4	4	0	0	\N
df93b7b5-6976-4944-a4a7-e742068250c3	2	row_count	PASS	3	3	0.003	0.004	\N
df93b7b5-6976-4944-a4a7-e742068250c3	3	row_checksum	PASS	3988873370217698695	3988873370217698695	0.003	0.004	\N
adf78676-39d0-4a08-9589-ff3181da83dc	1	schema_compatibility	PASS	4	4	0	0	\N
adf78676-39d0-4a08-9589-ff3181da83dc	2	row_count	PASS	3	3	0.003	0.014	\N
adf78676-39d0-4a08-9589-ff3181da83dc	3	row_checksum	PASS	4464407407702348806	4464407407702348806	0.003	0.014	\N
59820868-28b2-4b4e-a372-2accada4afd1	1	schema_compatibility	PASS	4	4	0	0	\N
59820868-28b2-4b4e-a372-2accada4afd1	2	row_count	PASS	30	30	0.004	0.002	\N
59820868-28b2-4b4e-a372-2accada4afd1	3	row_checksum	PASS	9390926775384700399	9390926775384700399	0.004	0.002	\N
bccc63af-f2fa-4da0-9e99-77566ef91ef2	1	schema_compatibility	PASS	4	4	0	0	\N
bccc63af-f2fa-4da0-9e99-77566ef91ef2	2	row_count	PASS	3	3	0.012	0.007	\N
bccc63af-f2fa-4da0-9e99-77566ef91ef2	3	row_checksum	FAIL	12430975390459370444	9589880344557752288	0.012	0.007	\N
558cdaa7-821c-4d29-8087-92e64615cd30	1	schema_compatibility	PASS	4	4	0	0	\N
558cdaa7-821c-4d29-8087-92e64615cd30	2	row_count	FAIL	3	2	0.01	0.012	\N
558cdaa7-821c-4d29-8087-92e64615cd30	3	row_checksum	FAIL	2306856969761585548	14569481887821054048	0.01	0.012	\N
064dc98a-0fde-4a54-b3df-815d125080db	1	schema_compatibility	PASS	4	4	0	0	\N
064dc98a-0fde-4a54-b3df-815d125080db	2	row_count	PASS	3	3	0.007	0.004	\N
064dc98a-0fde-4a54-b3df-815d125080db	3	row_checksum	PASS	14528804600689012209	14528804600689012209	0.007	0.004	\N
e0bed276-1a4d-448a-bd9b-e66eecc73be8	1	schema_compatibility	PASS	4	4	0	0	\N
e0bed276-1a4d-448a-bd9b-e66eecc73be8	2	row_count	PASS	15	15	0.006	0.005	\N
e0bed276-1a4d-448a-bd9b-e66eecc73be8	3	row_checksum	PASS	16759785848761062758	16759785848761062758	0.006	0.005	\N
\.
COPY public.dd_runs (run_id, check_id, scheduled_for, attempt, trigger, window_start, window_end, rerun_of_run_id, remediation_reference, planned_at, claimed_by, started_at, last_sign_of_life, finished_at, status, reason, interrupted, row_counts, audit, as_of, unconfirmed, source_newest, target_newest, reached_through, details) FROM stdin;
e3062906-b78c-4745-8666-5acdda608d9d	85c68e69-24f2-4aaa-ad4b-a23d643010dd	2019-12-31 08:15:00+05:45	1	SCHEDULED	-infinity	2019-12-31 08:15:00+05:45	\N	\N	2020-01-01 06:45:00+05:45	vm:22505	2026-12-31 08:42:23.336631+05:45	2026-12-31 08:42:23.336632+05:45	2026-12-31 08:42:23.542767+05:45	PASS	\N	f	\N	t	2026-12-31 08:42:23.336631+05:45	f	\N	\N	\N	{"hash": "server", "version": "1.1.0", "skipped_columns": []}
1b436c22-5938-4e73-859e-5131ae69be56	b4b0c05a-4266-4f54-a56a-69825e3c1176	2020-01-01 06:45:00+05:45	1	SCHEDULED	2020-01-01 05:45:00+05:45	2020-01-01 06:45:00+05:45	\N	\N	2020-01-01 06:45:00+05:45	vm:22505	2026-12-31 08:42:23.469024+05:45	2026-12-31 08:42:23.469024+05:45	2026-12-31 08:42:23.578645+05:45	PASS	\N	f	\N	f	\N	f	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	{"hash": "client", "notes": ["read through an expression on the source: status", "an empty value counts as NULL: status", "amount may differ by up to 0.01"], "version": "1.1.0", "skipped_columns": []}
4b3ad593-6d3f-4903-9601-9f719b3d819d	b4b0c05a-4266-4f54-a56a-69825e3c1176	2019-12-31 08:15:00+05:45	1	SCHEDULED	-infinity	2019-12-31 08:15:00+05:45	\N	\N	2020-01-01 06:45:00+05:45	vm:22505	2026-12-31 08:42:23.494448+05:45	2026-12-31 08:42:23.494449+05:45	2026-12-31 08:42:23.599288+05:45	FAIL	row_checksum: the digests differ	f	{"extra": 0, "changed": 1, "fetched": 31, "missing": 0, "duplicate": 0, "in_flight": 0, "truncated": false, "reconciled": 0}	t	2026-12-31 08:42:23.494448+05:45	t	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	{"hash": "client", "notes": ["read through an expression on the source: status", "an empty value counts as NULL: status", "amount may differ by up to 0.01"], "version": "1.1.0", "skipped_columns": []}
86e7e5dd-8817-43a8-a39f-7de95f81f8a0	c9cfa9db-3d8e-4d86-b425-b7aead50668b	2020-01-01 06:45:00+05:45	1	SCHEDULED	-infinity	2020-01-01 06:45:00+05:45	\N	\N	2020-01-01 06:45:00+05:45	vm:22505	2026-12-31 08:42:23.568436+05:45	2026-12-31 08:42:23.568436+05:45	2026-12-31 08:42:23.689092+05:45	PASS	\N	f	\N	f	\N	f	\N	\N	\N	{"hash": "server", "version": "1.1.0", "overlap_start": "2020-01-01T00:10:00Z", "skipped_columns": []}
cd43897d-55a6-441c-916a-f6b80f88c46f	c9cfa9db-3d8e-4d86-b425-b7aead50668b	2019-12-31 08:15:00+05:45	1	SCHEDULED	-infinity	2019-12-31 08:15:00+05:45	\N	\N	2020-01-01 06:45:00+05:45	vm:22505	2026-12-31 08:42:23.703779+05:45	2026-12-31 08:42:23.703779+05:45	2026-12-31 08:42:23.734794+05:45	PASS	\N	f	\N	t	2026-12-31 08:42:23.703779+05:45	f	\N	\N	\N	{"hash": "server", "version": "1.1.0", "skipped_columns": []}
138237a9-5f1e-4de7-a502-61ee34175ef1	85c68e69-24f2-4aaa-ad4b-a23d643010dd	2020-01-01 08:15:00+05:45	1	SCHEDULED	-infinity	2020-01-01 08:15:00+05:45	\N	\N	2020-01-01 08:45:00+05:45	vm:22710	2026-12-31 08:42:24.276896+05:45	2026-12-31 08:42:24.276896+05:45	2026-12-31 08:42:25.507084+05:45	FAIL	row_checksum: the digests differ	f	{"extra": 0, "changed": 1, "fetched": 11, "missing": 0, "duplicate": 0, "in_flight": 0, "truncated": false, "reconciled": 0}	t	2026-12-31 08:42:24.276896+05:45	f	\N	\N	\N	{"hash": "server", "version": "1.1.0", "skipped_columns": []}
44a930b5-0109-4acc-8d81-90158da3e7cd	b4b0c05a-4266-4f54-a56a-69825e3c1176	2020-01-01 07:45:00+05:45	1	SCHEDULED	2020-01-01 06:45:00+05:45	2020-01-01 07:45:00+05:45	\N	\N	2020-01-01 08:45:00+05:45	vm:22710	2026-12-31 08:42:25.430822+05:45	2026-12-31 08:42:25.430822+05:45	2026-12-31 08:42:25.547986+05:45	PASS	\N	f	\N	f	\N	f	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	{"hash": "client", "notes": ["read through an expression on the source: status", "an empty value counts as NULL: status", "amount may differ by up to 0.01"], "version": "1.1.0", "skipped_columns": []}
b30fbfb2-5c2e-4641-831c-46dd98878b8d	b4b0c05a-4266-4f54-a56a-69825e3c1176	2020-01-01 08:45:00+05:45	1	SCHEDULED	2020-01-01 07:45:00+05:45	2020-01-01 08:45:00+05:45	\N	\N	2020-01-01 08:45:00+05:45	vm:22710	2026-12-31 08:42:25.506091+05:45	2026-12-31 08:42:25.506091+05:45	2026-12-31 08:42:25.589408+05:45	PASS	\N	f	\N	f	\N	f	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	{"hash": "client", "notes": ["read through an expression on the source: status", "an empty value counts as NULL: status", "amount may differ by up to 0.01"], "version": "1.1.0", "skipped_columns": []}
1bb9719d-1382-424c-b673-576ca225e650	b4b0c05a-4266-4f54-a56a-69825e3c1176	2020-01-01 08:15:00+05:45	1	SCHEDULED	-infinity	2020-01-01 08:15:00+05:45	\N	\N	2020-01-01 08:45:00+05:45	vm:22710	2026-12-31 08:42:25.51616+05:45	2026-12-31 08:42:25.51616+05:45	2026-12-31 08:42:25.618776+05:45	FAIL	row_checksum: the digests differ	f	{"extra": 0, "changed": 1, "fetched": 31, "missing": 0, "duplicate": 0, "in_flight": 0, "truncated": false, "reconciled": 0}	t	2026-12-31 08:42:25.51616+05:45	f	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	{"hash": "client", "notes": ["read through an expression on the source: status", "an empty value counts as NULL: status", "amount may differ by up to 0.01"], "version": "1.1.0", "skipped_columns": []}
df93b7b5-6976-4944-a4a7-e742068250c3	c9cfa9db-3d8e-4d86-b425-b7aead50668b	2020-01-01 07:45:00+05:45	1	SCHEDULED	2020-01-01 06:45:00+05:45	2020-01-01 07:45:00+05:45	\N	\N	2020-01-01 08:45:00+05:45	vm:22710	2026-12-31 08:42:25.610997+05:45	2026-12-31 08:42:25.610997+05:45	2026-12-31 08:42:25.706318+05:45	PASS	\N	f	\N	f	\N	f	\N	\N	\N	{"hash": "server", "version": "1.1.0", "skipped_columns": []}
adf78676-39d0-4a08-9589-ff3181da83dc	c9cfa9db-3d8e-4d86-b425-b7aead50668b	2020-01-01 08:45:00+05:45	1	SCHEDULED	2020-01-01 07:45:00+05:45	2020-01-01 08:45:00+05:45	\N	\N	2020-01-01 08:45:00+05:45	vm:22710	2026-12-31 08:42:25.700803+05:45	2026-12-31 08:42:25.700803+05:45	2026-12-31 08:42:25.72858+05:45	PASS	\N	f	\N	f	\N	f	\N	\N	\N	{"hash": "server", "version": "1.1.0", "skipped_columns": []}
59820868-28b2-4b4e-a372-2accada4afd1	c9cfa9db-3d8e-4d86-b425-b7aead50668b	2020-01-01 08:15:00+05:45	1	SCHEDULED	-infinity	2020-01-01 08:15:00+05:45	\N	\N	2020-01-01 08:45:00+05:45	vm:22710	2026-12-31 08:42:25.7231+05:45	2026-12-31 08:42:25.7231+05:45	2026-12-31 08:42:25.764911+05:45	PASS	\N	f	\N	t	2026-12-31 08:42:25.7231+05:45	f	\N	\N	\N	{"hash": "server", "version": "1.1.0", "skipped_columns": []}
bccc63af-f2fa-4da0-9e99-77566ef91ef2	b4b0c05a-4266-4f54-a56a-69825e3c1176	2020-01-01 09:45:00+05:45	1	SCHEDULED	2020-01-01 08:45:00+05:45	2020-01-01 09:45:00+05:45	\N	\N	2020-01-01 09:45:00+05:45	vm:23228	2026-12-31 08:42:26.767493+05:45	2026-12-31 08:42:26.767493+05:45	2026-12-31 08:42:27.033403+05:45	FAIL	row_checksum: the digests differ	f	{"extra": 0, "changed": 1, "fetched": 4, "missing": 0, "duplicate": 0, "in_flight": 0, "truncated": false, "reconciled": 0}	f	\N	t	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	{"hash": "client", "notes": ["read through an expression on the source: status", "an empty value counts as NULL: status", "amount may differ by up to 0.01"], "version": "1.1.0", "skipped_columns": []}
558cdaa7-821c-4d29-8087-92e64615cd30	c9cfa9db-3d8e-4d86-b425-b7aead50668b	2020-01-01 09:45:00+05:45	1	SCHEDULED	2020-01-01 08:45:00+05:45	2020-01-01 09:45:00+05:45	\N	\N	2020-01-01 09:45:00+05:45	vm:23228	2026-12-31 08:42:27.017076+05:45	2026-12-31 08:42:27.017076+05:45	2026-12-31 08:42:27.183393+05:45	FAIL	row_count: source 3, target 2; row_checksum: the digests differ	f	{"extra": 0, "changed": 0, "fetched": 4, "missing": 1, "duplicate": 0, "in_flight": 0, "truncated": false, "reconciled": 0}	f	\N	f	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	{"hash": "server", "version": "1.1.0", "skipped_columns": []}
064dc98a-0fde-4a54-b3df-815d125080db	b4b0c05a-4266-4f54-a56a-69825e3c1176	2020-01-01 10:45:00+05:45	1	SCHEDULED	2020-01-01 09:45:00+05:45	2020-01-01 10:45:00+05:45	\N	\N	2020-01-01 10:45:00+05:45	vm:23517	2026-12-31 08:42:28.398407+05:45	2026-12-31 08:42:28.398407+05:45	2026-12-31 08:42:28.657692+05:45	PASS	\N	f	\N	f	\N	f	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	2020-01-01 15:35:00+05:45	{"hash": "client", "notes": ["read through an expression on the source: status", "an empty value counts as NULL: status", "amount may differ by up to 0.01"], "version": "1.1.0", "skipped_columns": []}
e0bed276-1a4d-448a-bd9b-e66eecc73be8	d1b365ce-dc32-49c8-b9be-cd522e0af62b	2020-01-01 10:45:00+05:45	1	SCHEDULED	-infinity	2020-01-01 10:45:00+05:45	\N	\N	2020-01-01 10:45:00+05:45	vm:23517	2026-12-31 08:42:28.618016+05:45	2026-12-31 08:42:28.618016+05:45	2026-12-31 08:42:28.784209+05:45	PASS	\N	f	\N	f	\N	f	\N	\N	\N	{"hash": "server", "version": "1.1.0", "overlap_start": "2020-01-01T00:10:00Z", "skipped_columns": []}
\.
COPY public.ddtools_migrations (version, applied_at) FROM stdin;
1	2026-12-31 08:42:22.648611+05:45
2	2026-12-31 08:42:22.648611+05:45
3	2026-12-31 08:42:22.648611+05:45
4	2026-12-31 08:42:22.648611+05:45
5	2026-12-31 08:42:22.648611+05:45
6	2026-12-31 08:42:22.648611+05:45
7	2026-12-31 08:42:22.648611+05:45
8	2026-12-31 08:42:22.648611+05:45
9	2026-12-31 08:42:22.648611+05:45
10	2026-12-31 08:42:22.648611+05:45
11	2026-12-31 08:42:22.648611+05:45
12	2026-12-31 08:42:22.648611+05:45
13	2026-12-31 08:42:22.648611+05:45
\.
SELECT pg_catalog.setval('public.dd_coverage_events_event_id_seq', 16, true);
ALTER TABLE ONLY public.dd_acceptances
    ADD CONSTRAINT dd_acceptances_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.dd_checks
    ADD CONSTRAINT dd_checks_full_check_name_revision_key UNIQUE (full_check_name, revision);
ALTER TABLE ONLY public.dd_checks
    ADD CONSTRAINT dd_checks_pkey PRIMARY KEY (check_id);
ALTER TABLE ONLY public.dd_coverage_events
    ADD CONSTRAINT dd_coverage_events_pkey PRIMARY KEY (event_id);
ALTER TABLE ONLY public.dd_coverage_state
    ADD CONSTRAINT dd_coverage_state_pkey PRIMARY KEY (check_id);
ALTER TABLE ONLY public.dd_effective_attempts
    ADD CONSTRAINT dd_effective_attempts_pkey PRIMARY KEY (check_id, audit, scheduled_for);
ALTER TABLE ONLY public.dd_fingerprints
    ADD CONSTRAINT dd_fingerprints_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.dd_preflights
    ADD CONSTRAINT dd_preflights_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.dd_results
    ADD CONSTRAINT dd_results_pkey PRIMARY KEY (run_id, check_type);
ALTER TABLE ONLY public.dd_runs
    ADD CONSTRAINT dd_runs_attempt UNIQUE (check_id, scheduled_for, audit, attempt);
ALTER TABLE ONLY public.dd_runs
    ADD CONSTRAINT dd_runs_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.ddtools_migrations
    ADD CONSTRAINT ddtools_migrations_pkey PRIMARY KEY (version);
CREATE INDEX dd_acceptances_check ON public.dd_acceptances USING btree (check_id);
CREATE UNIQUE INDEX dd_checks_current ON public.dd_checks USING btree (full_check_name) WHERE is_current;
CREATE INDEX dd_checks_lineage ON public.dd_checks USING btree (lineage_id);
CREATE INDEX dd_coverage_events_check ON public.dd_coverage_events USING btree (check_id, event_id);
CREATE INDEX dd_effective_failing_since ON public.dd_effective_attempts USING btree (check_id, failing_since) WHERE (failing_since IS NOT NULL);
CREATE INDEX dd_effective_last_failed ON public.dd_effective_attempts USING btree (check_id, last_failed_at) WHERE (last_failed_at IS NOT NULL);
CREATE INDEX dd_effective_retryable ON public.dd_effective_attempts USING btree (check_id) WHERE (retry_after IS NOT NULL);
CREATE INDEX dd_effective_unconfirmed ON public.dd_effective_attempts USING btree (check_id) WHERE (unconfirmed_run_id IS NOT NULL);
CREATE INDEX dd_effective_unresolved ON public.dd_effective_attempts USING btree (check_id, audit, window_start) WHERE ((status <> 'PASS'::text) AND (NOT accepted));
CREATE INDEX dd_fingerprints_lineage ON public.dd_fingerprints USING btree (lineage_id);
CREATE INDEX dd_runs_audits ON public.dd_runs USING btree (check_id, scheduled_for, attempt) WHERE audit;
CREATE INDEX dd_runs_reached ON public.dd_runs USING btree (check_id, reached_through) WHERE (reached_through IS NOT NULL);
CREATE INDEX dd_runs_remediating ON public.dd_runs USING btree (rerun_of_run_id) WHERE (rerun_of_run_id IS NOT NULL);
CREATE UNIQUE INDEX dd_runs_running ON public.dd_runs USING btree (check_id, audit, scheduled_for) WHERE (status = 'RUNNING'::text);
CREATE INDEX dd_runs_source_newest ON public.dd_runs USING btree (check_id, source_newest) WHERE (source_newest IS NOT NULL);
CREATE TRIGGER finished BEFORE INSERT ON public.dd_preflights FOR EACH ROW WHEN (public.dd_is_finished(new.run_id)) EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER finished BEFORE INSERT ON public.dd_results FOR EACH ROW WHEN (public.dd_is_finished(new.run_id)) EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER finished BEFORE UPDATE ON public.dd_runs FOR EACH ROW WHEN ((old.status <> 'RUNNING'::text)) EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER identity BEFORE UPDATE OF check_id, full_check_name, revision, target_id, tap_id, config_hash, definition, verifies_rows, created_at ON public.dd_checks FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER identity BEFORE UPDATE OF run_id, check_id, scheduled_for, attempt, trigger, window_start, window_end, rerun_of_run_id, remediation_reference ON public.dd_runs FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR UPDATE OR TRUNCATE ON public.dd_acceptances FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON public.dd_checks FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR UPDATE OR TRUNCATE ON public.dd_coverage_events FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON public.dd_coverage_state FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON public.dd_effective_attempts FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR UPDATE OR TRUNCATE ON public.dd_preflights FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR UPDATE OR TRUNCATE ON public.dd_results FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON public.dd_runs FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER kind BEFORE UPDATE OF audit ON public.dd_runs FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER lineage BEFORE UPDATE OF lineage_id ON public.dd_checks FOR EACH STATEMENT EXECUTE FUNCTION public.dd_refuse_edit();
CREATE TRIGGER retired BEFORE UPDATE ON public.dd_checks FOR EACH ROW WHEN ((old.retired_at IS NOT NULL)) EXECUTE FUNCTION public.dd_refuse_edit();
ALTER TABLE ONLY public.dd_acceptances
    ADD CONSTRAINT dd_acceptances_check_id_fkey FOREIGN KEY (check_id) REFERENCES public.dd_checks(check_id);
ALTER TABLE ONLY public.dd_acceptances
    ADD CONSTRAINT dd_acceptances_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.dd_runs(run_id);
ALTER TABLE ONLY public.dd_coverage_events
    ADD CONSTRAINT dd_coverage_events_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.dd_runs(run_id);
ALTER TABLE ONLY public.dd_coverage_state
    ADD CONSTRAINT dd_coverage_state_check_id_fkey FOREIGN KEY (check_id) REFERENCES public.dd_checks(check_id);
ALTER TABLE ONLY public.dd_effective_attempts
    ADD CONSTRAINT dd_effective_attempts_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.dd_runs(run_id);
ALTER TABLE ONLY public.dd_fingerprints
    ADD CONSTRAINT dd_fingerprints_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.dd_runs(run_id);
ALTER TABLE ONLY public.dd_preflights
    ADD CONSTRAINT dd_preflights_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.dd_runs(run_id);
ALTER TABLE ONLY public.dd_results
    ADD CONSTRAINT dd_results_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.dd_runs(run_id);
ALTER TABLE ONLY public.dd_runs
    ADD CONSTRAINT dd_runs_check_id_fkey FOREIGN KEY (check_id) REFERENCES public.dd_checks(check_id);
ALTER TABLE ONLY public.dd_runs
    ADD CONSTRAINT dd_runs_rerun_of_run_id_fkey FOREIGN KEY (rerun_of_run_id) REFERENCES public.dd_runs(run_id);
GRANT USAGE ON SCHEMA public TO app;
REVOKE ALL ON FUNCTION public.dd_accept(acceptance jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_accept(acceptance jsonb) TO app;
GRANT ALL ON FUNCTION public.dd_time(instant timestamp with time zone) TO app;
GRANT SELECT ON TABLE public.dd_runs TO app;
REVOKE ALL ON FUNCTION public.dd_attempt_fields(r public.dd_runs) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_attempt_fields(r public.dd_runs) TO app;
GRANT SELECT ON TABLE public.dd_checks TO app;
REVOKE ALL ON FUNCTION public.dd_check_pass(revision public.dd_checks, job jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_check_succession(run public.dd_runs, latest public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_claim(job jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_claim(job jsonb) TO app;
REVOKE ALL ON FUNCTION public.dd_clock(request jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_clock(request jsonb) TO app;
REVOKE ALL ON FUNCTION public.dd_close(revision public.dd_checks, closing uuid, outcome jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_compared(definition jsonb) FROM PUBLIC;
GRANT SELECT ON TABLE public.dd_coverage_state TO app;
REVOKE ALL ON FUNCTION public.dd_cover_by_audits(revision public.dd_checks, state public.dd_coverage_state, run public.dd_runs, resolved boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_cover_by_windows(revision public.dd_checks, state public.dd_coverage_state, run public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_coverage_of(revision public.dd_checks) FROM PUBLIC;
GRANT SELECT ON TABLE public.dd_effective_attempts TO app;
REVOKE ALL ON FUNCTION public.dd_effective_attempt(run public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_finish(job jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_finish(job jsonb) TO app;
REVOKE ALL ON FUNCTION public.dd_finish_claimed(revision public.dd_checks, run public.dd_runs, stored public.dd_runs, job jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_finish_unclaimed(revision public.dd_checks, run public.dd_runs, job jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_full_scan_obstacle(run public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_has_full_scan(revision public.dd_checks) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_import(project jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_import(project jsonb) TO app;
REVOKE ALL ON FUNCTION public.dd_insert_run(run public.dd_runs, job jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_is_abandoned(suspect uuid, silent_since timestamp with time zone) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_latest_attempt(run public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_lock_revision(job jsonb, run public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_make_effective(run public.dd_runs, previous public.dd_effective_attempts) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_may_retry(revision public.dd_checks, latest public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_needs_confirming(revision public.dd_checks, run public.dd_runs, previous public.dd_effective_attempts) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_observe(revision public.dd_checks, state public.dd_coverage_state, run public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_obstacle(revision public.dd_checks, run public.dd_runs, latest public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_open(revision public.dd_checks, run public.dd_runs, job jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_outcome_fields(r public.dd_runs) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_outcome_fields(r public.dd_runs) TO app;
REVOKE ALL ON FUNCTION public.dd_recall_fingerprints(asked jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_recall_fingerprints(asked jsonb) TO app;
REVOKE ALL ON FUNCTION public.dd_refuse(why text) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_replace_fingerprints(revision public.dd_checks, run public.dd_runs, previous public.dd_effective_attempts) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_retry_after(run public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_revision_fields(c public.dd_checks) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_revision_fields(c public.dd_checks) TO app;
REVOKE ALL ON FUNCTION public.dd_run_of(job jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_selected(request jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_selected(request jsonb) TO app;
REVOKE ALL ON FUNCTION public.dd_sign_of_life(run jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_sign_of_life(run jsonb) TO app;
REVOKE ALL ON FUNCTION public.dd_store_coverage(was public.dd_coverage_state, state public.dd_coverage_state, cause uuid) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_store_fingerprints(seen jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_store_fingerprints(seen jsonb) TO app;
REVOKE ALL ON FUNCTION public.dd_unbroken_through(revision public.dd_checks, reach timestamp with time zone) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_unresolved(request jsonb) FROM PUBLIC;
GRANT ALL ON FUNCTION public.dd_unresolved(request jsonb) TO app;
REVOKE ALL ON FUNCTION public.dd_update_coverage(revision public.dd_checks, run public.dd_runs) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_waive(revision public.dd_checks, run public.dd_runs, acceptance jsonb) FROM PUBLIC;
REVOKE ALL ON FUNCTION public.dd_window_fits(revision public.dd_checks, run public.dd_runs) FROM PUBLIC;
GRANT SELECT ON TABLE public.dd_acceptances TO app;
GRANT SELECT ON TABLE public.dd_coverage_events TO app;
GRANT SELECT ON TABLE public.dd_inherited_failures TO app;
GRANT SELECT ON TABLE public.dd_current_coverage TO app;
GRANT SELECT ON TABLE public.dd_preflights TO app;
GRANT SELECT ON TABLE public.dd_remediation_history TO app;
GRANT SELECT ON TABLE public.dd_results TO app;
GRANT SELECT ON TABLE public.ddtools_migrations TO app;
