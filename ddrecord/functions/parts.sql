-- Audits, part by part.
--
-- A revision starts with one part, which is the whole table. ddprobe may compare less than it was
-- asked to, and then the part is cut there. Each piece that is left over starts with all that was
-- known of the part before: its proof, or its failure. So the parts always cover the table, each has
-- its own last word, and the table is proven as of the earliest of them. They keep their bounds from
-- one audit to the next, unless a result does not fit them, as after a change of the key's index.
--
-- A check of the table "*" has such parts for each table. Its part 0 stands for listing them.

CREATE OR REPLACE FUNCTION dd_latest_run_id(part dd_parts) RETURNS uuid LANGUAGE sql STABLE AS $$
    SELECT coalesce((SELECT run_id FROM dd_runs
                     WHERE check_id = part.check_id AND audit AND part_id = part.part_id AND status = 'RUNNING'),
                    part.run_id)
$$;

-- The fields that make an audit's job one for this part. A part that has been measured is cut again
-- only once it has doubled, so that a slow day leaves no slivers.
CREATE OR REPLACE FUNCTION dd_part_fields(part dd_parts) RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT jsonb_strip_nulls(jsonb_build_object(
        'part_id', nullif(part.part_id, 0), 'member', part.member,
        'part', jsonb_build_object(
            'axis', part.axis, 'from', lower(part.span)::text, 'to', upper(part.span)::text,
            'rows', part.pace * CASE WHEN part.source_seconds > 0 THEN 2 ELSE 1 END)))
$$;

-- Takes the run's part off those that are due. The first claim of a new audit makes all parts due,
-- unless another plan has begun one since this one was made.
CREATE OR REPLACE FUNCTION dd_begin_part(run dd_runs, job jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE dd_coverage_state SET audit_began = clock_timestamp()
    WHERE check_id = run.check_id AND job @> '{"new_audit": true}' AND run.asked_at > coalesce(audit_began, '-infinity');
    IF FOUND THEN
        UPDATE dd_parts SET is_due = true WHERE check_id = run.check_id;
    END IF;
    UPDATE dd_coverage_state SET audit_slot = greatest(audit_slot, run.scheduled_for) WHERE check_id = run.check_id;
    UPDATE dd_parts SET is_due = false, source_seconds = 0
    WHERE check_id = run.check_id AND part_id = run.part_id AND is_due;
END $$;

CREATE OR REPLACE FUNCTION dd_remove_parts(revision uuid, ids integer[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM dd_allow_removal();
    DELETE FROM dd_effective_attempts WHERE check_id = revision AND audit AND part_id = ANY (ids);
    DELETE FROM dd_parts WHERE check_id = revision AND part_id = ANY (ids);
    PERFORM dd_sweep_fingerprints(revision);
END $$;

-- Makes one part of all those of the run's table, under the run's own number. It keeps the worst
-- failure, and a proof only if each had one and none has failed.
-- Returns false if one of them failed while the run was
-- at work, since the run may then have come too early to see why.
CREATE OR REPLACE FUNCTION dd_join_parts(run dd_runs, names jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    ids integer[];
    joined dd_parts;
    worst dd_effective_attempts;
BEGIN
    SELECT array_agg(part_id), CASE WHEN count(*) = count(proven_at) THEN min(proven_at) END,
           CASE WHEN count(*) = count(passed_at) THEN min(passed_at) END,
           (array_agg(run_id) FILTER (WHERE part_id = run.part_id))[1]
    INTO ids, joined.proven_at, joined.passed_at, joined.run_id
    FROM dd_parts WHERE check_id = run.check_id AND member->'source_table' IS NOT DISTINCT FROM names->'source_table';
    SELECT * INTO worst FROM dd_effective_attempts
    WHERE check_id = run.check_id AND audit AND part_id = ANY (ids) AND failing_since IS NOT NULL
    ORDER BY status = 'FAIL' DESC, last_failed_at DESC LIMIT 1;

    IF worst.run_id IS NOT NULL THEN
        joined.proven_at := NULL;
        joined.passed_at := NULL;
    END IF;

    PERFORM dd_remove_parts(run.check_id, ids);
    INSERT INTO dd_parts (check_id, part_id, member, is_due, run_id, proven_at, passed_at)
    VALUES (run.check_id, run.part_id, names, false, joined.run_id, joined.proven_at, joined.passed_at);
    IF worst.run_id IS NOT NULL THEN
        worst.part_id := run.part_id;
        worst.pending_since := NULL;
        worst.fingerprints := NULL;
        INSERT INTO dd_effective_attempts SELECT worst.*;
    END IF;
    RETURN (worst.last_failed_at > run.started_at) IS NOT TRUE;
END $$;

-- Makes the run's part exactly what the run compared, which is the whole table if `compared` is NULL.
-- Returns as dd_join_parts() does.
CREATE OR REPLACE FUNCTION dd_fit_part(run dd_runs, names jsonb, compared jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    covered int8range := int8range((compared->>'from')::bigint, (compared->>'to')::bigint);
    part dd_parts;
    inherited dd_effective_attempts;
    piece int8range;
    is_last_word boolean := true;
BEGIN
    IF isempty(covered) THEN
        PERFORM dd_refuse('its part is empty');
    END IF;
    SELECT * INTO part FROM dd_parts WHERE check_id = run.check_id AND part_id = run.part_id;
    IF (part.span = '(,)' OR part.axis = compared->>'axis' AND part.span @> covered) IS NOT TRUE THEN
        is_last_word := dd_join_parts(run, names);
        SELECT * INTO STRICT part FROM dd_parts WHERE check_id = run.check_id AND part_id = run.part_id;
    END IF;
    UPDATE dd_parts SET axis = compared->>'axis', span = covered, pace = (compared->>'rows')::bigint
    WHERE check_id = run.check_id AND part_id = run.part_id;

    -- What is left over is cut where ddprobe suggests, so that several hosts can share it.
    inherited := dd_effective_attempt(run);
    FOR piece IN
        WITH cuts AS (SELECT DISTINCT jsonb_array_elements_text(compared->'ahead')::bigint AS at)
        SELECT unnest((int8multirange(part.span) - int8multirange(covered)) * int8multirange(between_cuts))
        FROM (SELECT int8range(lag(at) OVER (ORDER BY at), at) FROM cuts
              UNION ALL SELECT int8range(max(at), NULL) FROM cuts) listed (between_cuts)
        ORDER BY 1
    LOOP
        inherited.part_id := nextval('dd_part_ids');
        INSERT INTO dd_parts (check_id, part_id, member, axis, span, pace, run_id, proven_at, passed_at, cut_by)
        VALUES (run.check_id, inherited.part_id, part.member, compared->>'axis', piece,
                (compared->>'rows')::bigint, part.run_id, part.proven_at, part.passed_at, run.run_id);
        IF inherited.run_id IS NOT NULL THEN
            INSERT INTO dd_effective_attempts SELECT inherited.*;
        END IF;
    END LOOP;
    RETURN is_last_word;
END $$;

-- The fields of the jobs for the parts that this run left over, as far as they are still due.
CREATE OR REPLACE FUNCTION dd_left_over(run dd_runs) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT json_agg(dd_part_fields(p) ORDER BY member->>'source_table', span) FROM dd_parts p
            WHERE check_id = run.check_id AND cut_by = run.run_id AND is_due);
END $$;

-- Brings the revision's proof up to date with its parts'.
CREATE OR REPLACE FUNCTION dd_sum_up_parts(revision uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE dd_coverage_state s
    SET (proven_at, audit_passed_at) = (
        SELECT CASE WHEN count(*) = count(p.proven_at) THEN min(p.proven_at) END,
               greatest(s.audit_passed_at, CASE WHEN count(*) = count(p.passed_at) THEN min(p.passed_at) END)
        FROM dd_parts p WHERE p.check_id = revision)
    WHERE check_id = revision;
END $$;

-- One side is another database from this time on, so nothing that was proven before it holds.
CREATE OR REPLACE FUNCTION dd_move(revision uuid, since timestamptz) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE dd_coverage_state SET moved_at = greatest(moved_at, since), proven_at = NULL WHERE check_id = revision;
    UPDATE dd_parts SET is_due = true, proven_at = NULL, passed_at = NULL WHERE check_id = revision;
    UPDATE dd_effective_attempts SET pending_since = since WHERE check_id = revision AND pending_since < since;
    UPDATE dd_effective_attempts SET fingerprints = NULL WHERE check_id = revision AND fingerprints IS NOT NULL;
    PERFORM dd_sweep_fingerprints(revision);
END $$;

-- For the job that lists the tables of a check of "*": gives each of job.members a part, and removes
-- the parts of the tables that are gone. Returns the new ones as `left_over`.
CREATE OR REPLACE FUNCTION dd_list_members(job jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    run dd_runs := dd_run_of(job);
    revision dd_checks := dd_lock_revision(job, run);
    members jsonb := (SELECT coalesce(jsonb_object_agg(names->>'source_table', names), '{}')
                      FROM jsonb_array_elements(job->'members') names);
BEGIN
    IF NOT run.audit OR run.part_id <> 0 OR revision.definition->>'source_table' <> '*' THEN
        PERFORM dd_refuse('it is not the job that lists a schema''s tables');
    END IF;
    PERFORM dd_remove_parts(run.check_id, ARRAY(
        SELECT part_id FROM dd_parts WHERE check_id = run.check_id AND NOT members ? (member->>'source_table')));
    PERFORM dd_begin_part(run, job);
    UPDATE dd_parts SET member = members->(member->>'source_table')
    WHERE check_id = run.check_id AND member <> members->(member->>'source_table');
    INSERT INTO dd_parts (check_id, part_id, member, cut_by)
    SELECT run.check_id, nextval('dd_part_ids'), names, run.run_id FROM jsonb_each(members) AS listed (name, names)
    WHERE NOT EXISTS (SELECT FROM dd_parts WHERE check_id = run.check_id AND member->>'source_table' = name);

    UPDATE dd_parts SET proven_at = clock_timestamp(), passed_at = clock_timestamp()
    WHERE check_id = run.check_id AND part_id = 0;
    PERFORM dd_sum_up_parts(run.check_id);
    PERFORM dd_update_coverage(revision, NULL, false);
    RETURN json_build_object('left_over', dd_left_over(run));
END $$;
