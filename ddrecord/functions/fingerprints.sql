-- Handing fingerprints from one run of a window or a part to the next. They are too many for a
-- record, so ddprobe fetches and stores them itself. ddprobe/history/ says what they are for.

-- The backend's clock, and the fingerprints that a run is to go by. An audit of a new revision takes
-- over those of a whole table from an earlier revision of its lineage. `as_of` is given only if
-- their run may yet be proven.
CREATE OR REPLACE FUNCTION dd_recall_fingerprints(asked jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    run dd_runs := dd_run_of(asked);
    previous dd_effective_attempts := dd_effective_attempt(run);
BEGIN
    IF run.audit AND run.part_id = 0 AND previous.run_id IS NULL THEN
        SELECT e.fingerprints INTO previous.fingerprints
        FROM dd_checks own
        JOIN dd_checks kin USING (lineage_id)
        JOIN dd_parts p ON p.check_id = kin.check_id AND p.span = '(,)'
        JOIN dd_effective_attempts e ON e.check_id = p.check_id AND e.audit AND e.part_id = p.part_id
        WHERE own.check_id = run.check_id
        ORDER BY kin.revision DESC LIMIT 1;
    END IF;
    RETURN json_build_object('now', dd_time(clock_timestamp()), 'earlier', (
        SELECT json_build_object(
            'salt', encode(f.salt, 'hex'), 'basis', f.basis, 'complete', f.complete, 'entries', encode(f.entries, 'hex'),
            'status', r.status, 'as_of', CASE WHEN r.as_of >= previous.pending_since THEN dd_time(r.as_of) END)
        FROM dd_fingerprints f JOIN dd_runs r USING (run_id)
        WHERE run_id = previous.fingerprints));
END $$;

-- They count only once the run is recorded, and not as an ERROR.
CREATE OR REPLACE FUNCTION dd_store_fingerprints(seen jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    run dd_runs;
BEGIN
    SELECT * INTO run FROM dd_runs WHERE run_id = (seen->>'run_id')::uuid AND status = 'RUNNING' FOR SHARE;
    IF NOT FOUND THEN
        PERFORM dd_refuse('the run is no longer RUNNING');
    END IF;
    INSERT INTO dd_fingerprints (run_id, lineage_id, salt, basis, complete, entries)
    SELECT run.run_id, lineage_id, decode(seen->>'salt', 'hex'), seen->>'basis', (seen->>'complete')::boolean,
           decode(seen->>'entries', 'hex')
    FROM dd_checks WHERE check_id = run.check_id
    ON CONFLICT (run_id) DO NOTHING;
    RETURN '{}';
END $$;

-- Whose fingerprints the run after this finished one is to get. An audit that ran without --claim
-- has none and saw none. It may have excused the very row that an earlier audit found stuck, so a
-- PASS that rests on such excuses cannot end a failure.
CREATE OR REPLACE FUNCTION dd_fingerprints_to_keep(run dd_runs, previous dd_effective_attempts, passes boolean)
RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    excuses boolean := coalesce((run.row_counts->>'in_flight')::numeric > 0, false);
BEGIN
    IF passes AND NOT run.audit OR run.status = 'PASS' AND NOT excuses THEN
        RETURN NULL;
    ELSIF run.status <> 'ERROR' AND EXISTS (SELECT FROM dd_fingerprints WHERE run_id = run.run_id) THEN
        RETURN run.run_id;
    ELSIF run.status = 'PASS' AND (previous.failing_since IS NOT NULL OR EXISTS (
        SELECT FROM dd_inherited_failures WHERE heir_id = run.check_id AND audit)) THEN
        PERFORM dd_refuse('it follows a failed audit and excuses rows as in flight, which needs ddprobe --claim');
    END IF;
    RETURN previous.fingerprints;
END $$;

-- Removes the revision's fingerprints that no run will be given.
CREATE OR REPLACE FUNCTION dd_sweep_fingerprints(swept uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM dd_fingerprints f
    WHERE lineage_id = (SELECT lineage_id FROM dd_checks WHERE check_id = swept)
      AND (SELECT check_id = swept AND status <> 'RUNNING' FROM dd_runs WHERE run_id = f.run_id)
      AND NOT EXISTS (SELECT FROM dd_effective_attempts WHERE fingerprints = f.run_id);
END $$;
