-- Handing fingerprints from one audit to the next. They are too many for a record, so ddprobe
-- fetches and stores them itself. ddprobe/ledger/fingerprints.h says what they are for.

-- The backend's clock, and what the last finished audit of a revision's lineage left. If that audit
-- is an unconfirmed FAIL, and the asking run is its scheduled confirmation, `confirms` is its time.
CREATE FUNCTION dd_recall_fingerprints(asked jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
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

-- They count only once the audit is recorded as a PASS or a FAIL.
CREATE FUNCTION dd_store_fingerprints(seen jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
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

-- For an audit that has just finished. One that ran without --claim has no fingerprints and saw
-- none. It may have excused the very row that an earlier audit found stuck, so a PASS that rests
-- on such excuses cannot end a failure.
CREATE FUNCTION dd_replace_fingerprints(revision dd_checks, run dd_runs, previous dd_effective_attempts)
RETURNS void LANGUAGE plpgsql AS $$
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

REVOKE ALL ON FUNCTION dd_recall_fingerprints, dd_store_fingerprints, dd_replace_fingerprints FROM PUBLIC;
