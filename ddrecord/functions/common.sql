-- The files in this folder hold every function and view of the backend, once each. `ddrecord migrate`
-- loads them after it has applied a migration, so a released change here needs one, if only empty.
--
-- The application role writes only through the SECURITY DEFINER functions. Each of them locks the
-- revision's row first, and the functions that they call rely on that.

-- An error with SQLSTATE DD001 is a refusal, worded for the user.
CREATE OR REPLACE FUNCTION dd_refuse(why text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE USING ERRCODE = 'DD001', MESSAGE = why;
END $$;

-- A program sends this ahead of each call, so that nothing is written to a schema of another release.
CREATE OR REPLACE FUNCTION dd_expect_version(expected integer) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF (SELECT max(version) FROM public.ddtools_migrations) <> expected THEN
        RAISE 'the schema is of another release' USING ERRCODE = 'undefined_function';
    END IF;
END $$;

-- History is refused edits by the database itself, whoever asks, its owner included.
CREATE OR REPLACE FUNCTION dd_refuse_edit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' AND current_setting('ddtools.removing', true) = 'on' THEN
        RETURN NULL;
    END IF;
    RAISE 'history is immutable: % on % is refused', TG_OP, TG_TABLE_NAME
        USING ERRCODE = 'insufficient_privilege';
END $$;

-- Lets the rest of this transaction delete, if its role may.
CREATE OR REPLACE FUNCTION dd_allow_removal() RETURNS text LANGUAGE sql AS $$
    SELECT set_config('ddtools.removing', 'on', true)
$$;

CREATE OR REPLACE FUNCTION dd_is_finished(run uuid) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT status <> 'RUNNING' FROM public.dd_runs WHERE run_id = run);
END $$;

-- A time as records spell it; NULL for an infinite one.
CREATE OR REPLACE FUNCTION dd_time(instant timestamptz) RETURNS text LANGUAGE sql STABLE
RETURN rtrim(rtrim(to_char(instant AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US'), '0'), '.') || 'Z';

CREATE OR REPLACE FUNCTION dd_seconds(seconds text) RETURNS interval LANGUAGE sql IMMUTABLE AS $$
    SELECT make_interval(secs => coalesce(seconds::bigint, 0))
$$;

-- How long a change may take to reach the copy.
CREATE OR REPLACE FUNCTION dd_allowance(revision dd_checks) RETURNS interval LANGUAGE sql IMMUTABLE AS $$
    SELECT greatest(dd_seconds(revision.definition->>'grace_seconds'),
                    dd_seconds(revision.definition->>'window_end_seconds'),
                    dd_seconds((revision.definition || revision.operating)->>'allowance_seconds'))
$$;

CREATE OR REPLACE FUNCTION dd_retry_failed(revision dd_checks) RETURNS interval LANGUAGE sql IMMUTABLE AS $$
    SELECT dd_seconds(coalesce(revision.operating->>'retry_failed_seconds', '259200'))
$$;
