-- The slots that may be due again: windows that ended in an ERROR, await a confirmation or are
-- within retry_failed, and the latest audit. Each is found through a partial index.
SELECT json_build_object('check_id', c.check_id, 'audit', due.audit, 'slot', due.slot)
FROM dd_selected($1) c
CROSS JOIN LATERAL (
    SELECT audit, scheduled_for FROM dd_effective_attempts
    WHERE check_id = c.check_id AND retry_after IS NOT NULL AND audit IS FALSE
    UNION
    SELECT audit, scheduled_for FROM dd_effective_attempts
    WHERE check_id = c.check_id AND unconfirmed_run_id IS NOT NULL AND audit IS FALSE
    UNION
    SELECT audit, scheduled_for FROM dd_effective_attempts
    WHERE check_id = c.check_id AND audit IS FALSE
      AND failing_since > dd_clock($1) - make_interval(secs => (c.operating->>'retry_failed_seconds')::bigint)
    UNION
    SELECT true, max(scheduled_for) FROM dd_runs WHERE check_id = c.check_id AND audit
) due (audit, slot)
WHERE c.is_current AND due.slot IS NOT NULL
