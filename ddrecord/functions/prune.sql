-- Removes a batch of one revision's old runs that passed, and returns how many. Only the owner may.
--
-- It leaves whatever still says something: the runs of a slot that ever failed, a run that changed
-- the coverage's status, a window that the watermark has not left behind, and each part's last run.
CREATE OR REPLACE FUNCTION dd_prune(request jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
    pruned uuid := request->>'check_id';
    ids uuid[];
BEGIN
    PERFORM FROM dd_checks WHERE check_id = pruned FOR NO KEY UPDATE;
    ids := ARRAY(
        SELECT run_id FROM dd_runs r
        WHERE check_id = pruned AND scheduled_for < (request->>'before')::timestamptz AND status IN ('PASS', 'PENDING')
          AND (audit OR window_end < (SELECT verified_through FROM dd_coverage_state WHERE check_id = pruned))
          AND NOT EXISTS (
              SELECT FROM dd_runs
              WHERE check_id = pruned AND scheduled_for = r.scheduled_for AND audit = r.audit AND part_id = r.part_id
                AND (status NOT IN ('PASS', 'PENDING') OR trigger = 'REMEDIATION'))
          AND (audit OR scheduled_for NOT IN (
              SELECT scheduled_for FROM dd_effective_attempts WHERE check_id = pruned AND pending_since IS NOT NULL AND NOT audit))
          AND run_id NOT IN (
              SELECT run_id FROM dd_coverage_events
              WHERE check_id = pruned AND coverage_status <> previous_status AND run_id IS NOT NULL
              UNION SELECT run_id FROM dd_parts WHERE check_id = pruned AND run_id IS NOT NULL
              UNION SELECT run_id FROM dd_effective_attempts WHERE check_id = pruned AND audit
              UNION SELECT run_id FROM dd_fingerprints)
        ORDER BY scheduled_for, audit, part_id, attempt LIMIT 5000);

    PERFORM dd_allow_removal();
    DELETE FROM dd_coverage_events WHERE check_id = pruned AND run_id IN (SELECT unnest(ids));
    DELETE FROM dd_effective_attempts WHERE check_id = pruned AND run_id IN (SELECT unnest(ids));
    DELETE FROM dd_results WHERE run_id = ANY (ids);
    DELETE FROM dd_preflights WHERE run_id = ANY (ids);
    DELETE FROM dd_runs WHERE run_id = ANY (ids);
    RETURN to_json(cardinality(ids));
END $$;
